// The loader's work: classes, extensions and categories come and go by name.
#include "internal.hpp"

#include <assoc/runtime/store.hpp>
#include <assoc/runtime/weak.hpp>

#include <algorithm>
#include <map>
#include <memory>

namespace assoc::runtime {
namespace {

/// A class and its metaclass, which live and die together.
struct Pair {
  explicit Pair(Class::ReadOnly ro)
      : its_class(std::move(ro)),
        metaclass({.name = its_class.ro.name,
                   .superclass = its_class.ro.superclass != nullptr
                                     ? its_class.ro.superclass->metaclass()
                                     : &its_class,
                   .described = &its_class}) {
    its_class.isa = &metaclass;
    metaclass.isa =
        its_class.ro.superclass != nullptr ? metaclass.ro.superclass->metaclass() : &metaclass;
  }

  Class its_class;
  Class metaclass;
};

using Pairs = std::map<std::string, Pair, std::less<>>;

Class *find_in(Pairs &pairs, std::string_view name) {
  const auto found = pairs.find(name);
  return found == pairs.end() ? nullptr : &found->second.its_class;
}

void link_to_superclasses(Pair &pair) {
  for (Class *each : {&pair.its_class, &pair.metaclass}) {
    if (each->ro.superclass != nullptr) {
      each->ro.superclass->subclasses.push_back(each);
    }
  }
}

struct Registry {
  Registry() {
    const Method copy_as_self{"copy", [](const Message &message) { return message.self; }};
    for (const ClassDefinition &definition :
         {ClassDefinition{"Object", ""},
          {"Tagged", "Object", {.methods = {copy_as_self}}},
          {"WeakBox", "Object", {.ivars = {{"target", Ownership::weak}}}}}) {
      link_to_superclasses(
          pairs
              .try_emplace(definition.name,
                           lay_out(definition, {}, find_in(pairs, definition.superclass)))
              .first->second);
    }
    built_in = {find_in(pairs, "Object"), find_in(pairs, "Tagged"), find_in(pairs, "WeakBox")};
  }

  Pairs pairs;
  std::map<std::string, std::vector<Extension>> extensions;
  std::array<Class *, 3> built_in{};
};

/// The classes of one image. They join the registry only if all of the image is sound.
class Image {
public:
  explicit Image(std::vector<ClassDefinition> waiting) {
    while (!waiting.empty()) {
      const auto ready = std::ranges::find_if(waiting, [&](const ClassDefinition &definition) {
        return definition.superclass.empty() || find(definition.superclass) != nullptr;
      });
      if (ready == waiting.end()) {
        throw Error("the superclass of " + waiting[0].name + ", " + waiting[0].superclass +
                    ", is not defined");
      }
      const std::string name = ready->name;
      if (name.empty() || find(name) != nullptr) {
        throw Error(name.empty() ? "a class needs a name"
                                 : "class " + name + " is already defined");
      }
      Class *superclass = find(ready->superclass);
      order.push_back(&pairs_
                           .try_emplace(name, lay_out(std::move(*ready), registry_.extensions[name],
                                                      superclass))
                           .first->second);
      waiting.erase(ready);
    }
  }

  Class *find(std::string_view name) {
    Class *own = find_in(pairs_, name);
    return own != nullptr ? own : find_in(registry_.pairs, name);
  }

  void commit() {
    for (Pair *pair : order) {
      link_to_superclasses(*pair);
      registry_.extensions.erase(pair->its_class.ro.name);
    }
    registry_.pairs.merge(pairs_);
  }

  std::vector<Pair *> order; // Superclass first.

private:
  Registry &registry_ = forever<Registry>();
  Pairs pairs_;
};

void check(const Category &category, const Class *its_class) {
  const std::string title = "category " + category.class_name + "(" + category.name + ")";
  if (its_class == nullptr) {
    throw Error(title + " has no class: " + category.class_name + " is not defined");
  }
  if (!category.members.ivars.empty()) {
    throw Error(title + " cannot add the ivar " + category.members.ivars[0].name +
                ": the size of an instance is fixed; use add_associated_property");
  }
}

} // namespace

void extend(Extension extension) {
  const std::scoped_lock guard(runtime_lock());
  Registry &registry = forever<Registry>();
  if (registry.pairs.contains(extension.class_name)) {
    throw Error("class " + extension.class_name +
                " is already defined, so it can take no extension; use a category");
  }
  registry.extensions[extension.class_name].push_back(std::move(extension));
}

void load_image(const std::vector<ClassDefinition> &classes, std::vector<Category> categories) {
  std::vector<std::pair<Class *, Method>> loads;
  const auto note_load = [&](Class *its_class, const Members &members) {
    if (const auto load = std::ranges::find(members.class_methods, "load", &Method::name);
        load != members.class_methods.end()) {
      realise(its_class);
      loads.emplace_back(its_class, *load);
    }
  };
  {
    const std::scoped_lock guard(runtime_lock());
    Image image(classes); // A copy: if it is rejected, what its methods own must not die here.
    for (const Category &category : categories) {
      check(category, image.find(category.class_name));
    }
    image.commit();
    for (Pair *pair : image.order) {
      note_load(&pair->its_class, pair->its_class.ro.members);
    }
    for (Category &category : categories) {
      Class *its_class = image.find(category.class_name);
      const Category &kept = its_class->categories.emplace_front(std::move(category));
      if (its_class->is_realised()) {
        install(its_class, kept);
      }
      note_load(its_class, kept.members);
    }
  }
  // Called rather than sent, which is why none shadows another.
  for (const auto &[its_class, load] : loads) {
    load.body({its_class, selector("load"), {}, its_class->metaclass()});
  }
}

Class *define_class(ClassDefinition definition) {
  const std::string name = definition.name;
  load_image({std::move(definition)}, {});
  return find_class(name);
}

void attach(Category category) { load_image({}, {std::move(category)}); }

void dispose_class(Class *doomed) {
  Registry &registry = forever<Registry>();
  if (doomed == nullptr || doomed->is_metaclass() ||
      std::ranges::count(registry.built_in, doomed) != 0) {
    throw Error("nil, a metaclass and a built-in class cannot be disposed of");
  }
  const auto require_no_subclass = [&] {
    for (const Class *subclass : doomed->subclasses) {
      if (subclass != doomed->metaclass()) {
        throw Error("cannot dispose of class " + doomed->ro.name + ": it has a subclass, " +
                    subclass->ro.name);
      }
    }
  };
  std::unique_lock guard(runtime_lock());
  require_no_subclass();
  guard.unlock();
  // The metaclass's values may give the class new entries, which flags it again.
  do {
    release_associations(doomed);
    clear_association_flag(doomed);
    release_associations(doomed->metaclass());
  } while (ObjectHost::is_marked(doomed));

  Pairs::node_type
      node; // Its methods may own objects, so it is destroyed after the lock is released.
  guard.lock();
  require_no_subclass();
  for (Class *each : {doomed, doomed->metaclass()}) {
    Weak::clear_all_to(each);
    if (each->ro.superclass != nullptr) {
      std::erase(each->ro.superclass->subclasses, each);
    }
  }
  node = registry.pairs.extract(doomed->ro.name);
  guard.unlock();
}

Class *find_class(std::string_view name) {
  const std::scoped_lock guard(runtime_lock());
  return find_in(forever<Registry>().pairs, name);
}

Class *tagged_class() { return forever<Registry>().built_in[1]; }

} // namespace assoc::runtime
