// A compiler's work: from a definition and its extensions to the read-only part of a class.
#include "internal.hpp"

#include <assoc/runtime/pool.hpp>

#include <algorithm>
#include <cctype>

namespace assoc::runtime {
namespace {

template <class Item> bool has_named(const std::vector<Item> &items, const std::string &name) {
  return std::ranges::any_of(items, [&](const Item &item) { return item.name == name; });
}

void merge(Members &into, const Members &from) {
  const auto append = [](auto &list, const auto &more) {
    list.insert(list.end(), more.begin(), more.end());
  };
  append(into.ivars, from.ivars);
  append(into.methods, from.methods);
  append(into.class_methods, from.class_methods);
  append(into.protocols, from.protocols);
  for (const Property &property : from.properties) {
    // An extension may declare a property again, usually to make it writable.
    std::erase_if(into.properties, [&](const Property &old) {
      return old.name == property.name && old.of_class == property.of_class;
    });
    into.properties.push_back(property);
  }
}

void place(Class::ReadOnly &ro, const Ivar &ivar) {
  if (has_named(ro.ivars, ivar.name)) {
    throw Error("class " + ro.name + " has two ivars named " + ivar.name);
  }
  ro.ivars.push_back({ivar, ro.instance_size});
  ro.instance_size += sizeof(void *);
}

std::unique_lock<std::mutex> lock_if(bool atomic) {
  return atomic ? std::unique_lock(forever<std::mutex, 1>()) : std::unique_lock<std::mutex>();
}

void synthesize(Class::ReadOnly &ro, const Property &property) {
  const std::string name = "_" + property.name;
  if (!has_named(ro.ivars, name)) {
    place(ro, {name, property.ownership});
  }
  const Class::PlacedIvar ivar = *std::ranges::find(ro.ivars, name, &Ivar::name);
  std::vector<Method> &methods = ro.members.methods;
  if (!has_named(methods, property.name)) {
    methods.push_back({property.name, [ivar, property](const Message &message) -> Id {
                         const auto guard = lock_if(property.atomic);
                         const bool lends = ivar.ownership == Ownership::assign ||
                                            (!property.atomic && ivar.ownership != Ownership::weak);
                         return lends ? peek_ivar(message.self, ivar)
                                      : autorelease(load_ivar(message.self, ivar));
                       }});
  }
  if (!property.readonly && !has_named(methods, property.setter())) {
    methods.push_back({property.setter(), [ivar, property](const Message &message) -> Id {
                         const Ref value = property.ownership == Ownership::copy
                                               ? copy(message.argument(0))
                                               : Ref(message.argument(0));
                         Ref old; // Released after the lock is.
                         const auto guard = lock_if(property.atomic);
                         old = exchange_ivar(message.self, ivar, value);
                         return nullptr;
                       }});
  }
}

} // namespace

std::string Property::setter() const {
  std::string text = "set" + name + ":";
  text[3] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[3])));
  return text;
}

Class::ReadOnly lay_out(ClassDefinition definition, std::span<const Extension> extensions,
                        Class *superclass) {
  Class::ReadOnly ro{.name = definition.name,
                     .superclass = superclass,
                     .members = std::move(definition.members),
                     .destruct = std::move(definition.destruct),
                     .forbids_associations = definition.forbids_associations,
                     .allocator = definition.allocator};
  if (superclass != nullptr) {
    ro.instance_size = superclass->ro.instance_size;
    ro.forbids_associations |= superclass->ro.forbids_associations;
    ro.allocator = ro.allocator != nullptr ? ro.allocator : superclass->ro.allocator;
  }
  for (const Extension &extension : extensions) {
    merge(ro.members, extension.members);
  }
  for (const Ivar &ivar : ro.members.ivars) {
    place(ro, ivar);
  }
  for (const Property &property : ro.members.properties) {
    if (!property.of_class) {
      synthesize(ro, property);
    }
  }
  // A root class answers whatever the runtime itself sends.
  for (const char *name : {"self", "dealloc", "noteAssociatedObjects"}) {
    if (superclass == nullptr && !has_named(ro.members.methods, name)) {
      ro.members.methods.push_back({name, [](const Message &message) { return message.self; }});
    }
  }
  for (const Extension &extension : extensions) {
    for (const std::string &declared : extension.declared_methods) {
      if (!has_named(ro.members.methods, declared)) {
        throw Error("class " + ro.name + " does not implement " + declared +
                    ", which an extension declares");
      }
    }
  }
  return ro;
}

} // namespace assoc::runtime
