// The rules about classes and categories, with no cache and nothing lazy. Everything is a number.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

namespace assoc::model {

class ClassModel {
public:
  static constexpr int no_class = -1;

  /// What a definition or a category brings. Methods map a selector to a body.
  struct Part {
    std::map<int, int> methods;
    std::map<int, int> class_methods;
    std::set<int> protocols;
  };

  void define(int id, int superclass, const Part &part) { classes_[id] = {superclass, {part}}; }
  void attach(int id, const Part &part) { // CLASS-2, CLASS-3, CLASS-4
    std::vector<Part> &parts = classes_.at(id).parts;
    parts.insert(parts.begin(), part);
  }
  void dispose(int id) { classes_.erase(id); }
  void adopt(int protocol, int adopted) { adopted_[protocol].insert(adopted); }

  [[nodiscard]] int superclass(int id) const { return classes_.at(id).superclass; }

  /// The body that a message runs.
  [[nodiscard]] std::optional<int> look_up(int id, int selector, bool to_class) const { // CLASS-1
    int root = id;
    for (; id != no_class; id = superclass(id)) {
      root = id;
      for (const Part &part : classes_.at(id).parts) {
        const std::map<int, int> &methods = to_class ? part.class_methods : part.methods;
        if (methods.contains(selector)) {
          return methods.at(selector);
        }
      }
    }
    return to_class ? look_up(root, selector, false) : std::nullopt;
  }

  /// How many of the class's own instance methods have this selector.
  [[nodiscard]] int listed(int id, int selector) const { // CLASS-2
    int count = 0;
    for (const Part &part : classes_.at(id).parts) {
      count += part.methods.contains(selector) ? 1 : 0;
    }
    return count;
  }

  [[nodiscard]] bool conforms(int id, int protocol) const { // CLASS-5
    for (; id != no_class; id = superclass(id)) {
      for (const Part &part : classes_.at(id).parts) {
        if (includes(part.protocols, protocol)) {
          return true;
        }
      }
    }
    return false;
  }

private:
  struct Class {
    int superclass;
    std::vector<Part> parts; // The latest category first, and the definition last.
  };

  [[nodiscard]] bool includes(const std::set<int> &protocols, int wanted) const {
    bool found = protocols.contains(wanted);
    for (const int protocol : protocols) {
      found = found || (adopted_.contains(protocol) && includes(adopted_.at(protocol), wanted));
    }
    return found;
  }

  std::map<int, Class> classes_;
  std::map<int, std::set<int>> adopted_;
};

} // namespace assoc::model
