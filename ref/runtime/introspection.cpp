#include "internal.hpp"

#include <algorithm>

namespace assoc::runtime {
namespace {

/// The latest category's first, and the class's own last.
std::vector<const Members *> members_of(const Class *its_class) {
  std::vector<const Members *> all;
  all.reserve(its_class->categories.size() + 1);
  for (const Category &category : its_class->categories) {
    all.push_back(&category.members);
  }
  all.push_back(&its_class->ro.members);
  return all;
}

bool includes(const std::vector<const Protocol *> &adopted, const Protocol &wanted) {
  return std::ranges::any_of(adopted, [&](const Protocol *each) {
    return each == &wanted || includes(each->adopted, wanted);
  });
}

} // namespace

std::vector<const InstalledMethod *> methods_of(Class *its_class) {
  const std::scoped_lock guard(runtime_lock());
  std::vector<const InstalledMethod *> methods;
  for (const InstalledMethod &method : realise(its_class).methods) {
    methods.push_back(&method);
  }
  return methods;
}

std::vector<Property> properties_of(Class *its_class) {
  const std::scoped_lock guard(runtime_lock());
  std::vector<Property> properties;
  for (const Members *members : members_of(its_class)) {
    properties.insert(properties.end(), members->properties.begin(), members->properties.end());
  }
  return properties;
}

bool responds_to(Class *its_class, Selector selector) {
  const std::scoped_lock guard(runtime_lock());
  return search(its_class, selector) != nullptr;
}

bool conforms_to(Class *its_class, const Protocol &protocol) {
  const std::scoped_lock guard(runtime_lock());
  for (const Class *each = its_class; each != nullptr; each = each->ro.superclass) {
    if (std::ranges::any_of(members_of(each), [&](const Members *members) {
          return includes(members->protocols, protocol);
        })) {
      return true;
    }
  }
  return false;
}

std::vector<std::string> missing_methods(Class *its_class, const Protocol &protocol) {
  std::vector<std::string> missing;
  const auto require = [&](const std::string &name, bool of_class) {
    if (!responds_to(of_class ? its_class->metaclass() : its_class, selector(name))) {
      missing.push_back((of_class ? "+" : "-") + name);
    }
  };
  for (const Protocol::Requirement &method : protocol.methods) {
    if (!method.optional) {
      require(method.name, method.of_class);
    }
  }
  for (const Property &property : protocol.properties) {
    require(property.name, property.of_class);
    if (!property.readonly) {
      require(property.setter(), property.of_class);
    }
  }
  for (const Protocol *adopted : protocol.adopted) {
    std::ranges::copy(missing_methods(its_class, *adopted), std::back_inserter(missing));
  }
  std::ranges::sort(missing);
  missing.erase(std::unique(missing.begin(), missing.end()), missing.end());
  return missing;
}

} // namespace assoc::runtime
