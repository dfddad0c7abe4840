// What a compiler would emit for @interface, @implementation and @protocol.
#pragma once

#include <assoc/runtime/object.hpp>
#include <assoc/runtime/selector.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace assoc::runtime {

struct Message {
  Id self;
  Selector selector;
  std::span<const Id> arguments;
  Class *found_in; // The class whose method is running; `super` starts above it.

  /// Throws if the sender gave too few.
  [[nodiscard]] Id argument(std::size_t index) const;
};

struct Method {
  std::string name;
  std::function<Id(const Message &)> body;
};

enum class Ownership : std::uint8_t { strong, copy, assign, weak };

/// Holds an object.
struct Ivar {
  std::string name;
  Ownership ownership = Ownership::strong;
};

struct Property {
  std::string name;
  Ownership ownership = Ownership::strong;
  bool atomic = true;
  bool readonly = false;
  bool of_class = false;

  /// "setName:" for "name".
  [[nodiscard]] std::string setter() const;
};

/// It has no storage and no code, and must outlive the classes that adopt it.
struct Protocol {
  struct Requirement {
    std::string name;
    bool optional = false;
    bool of_class = false;
  };

  std::string name;
  std::vector<Requirement> methods{};
  std::vector<Property> properties{};
  std::vector<const Protocol *> adopted{};
};

struct Members {
  std::vector<Ivar> ivars{};
  std::vector<Method> methods{};
  std::vector<Method> class_methods{}; // Among them may be `load` and `initialize`.
  std::vector<Property> properties{};
  std::vector<const Protocol *> protocols{};
};

struct Allocator {
  void *(*allocate)(std::size_t bytes);
  void (*free)(void *memory);
};

/// Each instance property gets an ivar, named with an underscore, and the accessors that it lacks.
struct ClassDefinition {
  std::string name;
  std::string superclass = "Object"; // Empty for a root class.
  Members members{};
  /// The ivar destructor. It runs after every dealloc body, and before this class's ivars go.
  std::function<void(Id)> destruct{};
  bool forbids_associations = false;    // Inherited.
  const Allocator *allocator = nullptr; // Inherited; by default the C++ heap.
};

/// Part of a class's definition, written apart from it.
struct Extension {
  std::string class_name;
  Members members{};
  std::vector<std::string> declared_methods{}; // The class must implement these.
};

/// Additions to a class that is already defined. It can have no ivars, so its properties only
/// declare accessors: see add_associated_property.
struct Category {
  std::string class_name;
  std::string name;
  Members members{};
};

} // namespace assoc::runtime
