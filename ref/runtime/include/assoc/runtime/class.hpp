#pragma once

#include <assoc/runtime/declarations.hpp>
#include <assoc/runtime/object.hpp>
#include <assoc/runtime/selector.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace assoc::runtime {

struct InstalledMethod {
  Selector selector;
  std::function<Id(const Message &)> body;
  Class *its_class;
  std::string category; // Empty for the class's own.
};

/// A class is an object, whose isa is its metaclass. A metaclass holds the class methods, and its
/// isa is the root metaclass, whose superclass is the root class.
struct Class : Object {
  struct PlacedIvar : Ivar {
    std::size_t offset;
  };

  /// Fixed when the class is defined.
  struct ReadOnly {
    std::string name;
    Class *superclass = nullptr;
    Class *described = nullptr; // For a metaclass, its class.
    std::size_t instance_size = sizeof(Object);
    std::vector<PlacedIvar> ivars{};
    Members members{}; // With its extensions'. Empty in a metaclass.
    std::function<void(Id)> destruct{};
    bool forbids_associations = false;
    const Allocator *allocator = nullptr;
  };

  /// Made when the class is realised. The runtime's lock guards all but reads of the cache.
  struct Writable {
    /// By selector number. A clash costs a fresh lookup, and nothing is ever resized under a
    /// reader.
    std::array<std::atomic<const InstalledMethod *>, 256> cache{};
    std::deque<InstalledMethod> methods; // In the order of lookup: the latest category first.
    enum class Stage : std::uint8_t { realised, initialising, initialised } stage = Stage::realised;
    std::thread::id initialiser;
  };

  explicit Class(ReadOnly fixed) : Object{nullptr, immortal}, ro(std::move(fixed)) {}
  Class(const Class &) = delete;
  Class &operator=(const Class &) = delete;
  ~Class() { delete rw.load(); }

  [[nodiscard]] Class *metaclass() const { return isa.load(std::memory_order_relaxed); }
  [[nodiscard]] bool is_metaclass() const { return ro.described != nullptr; }
  /// This class or, for a metaclass, its class.
  [[nodiscard]] Class *plain() { return is_metaclass() ? ro.described : this; }
  [[nodiscard]] bool is_realised() const { return rw.load(std::memory_order_acquire) != nullptr; }

  const ReadOnly ro;
  std::atomic<Writable *> rw = nullptr;
  // Under the runtime's lock.
  std::vector<Class *> subclasses;
  std::deque<Category> categories; // The latest first. They wait here until the class is realised.
};

/// Merged when its class is defined, which must be later.
void extend(Extension extension);
/// Does as the loader does for a library: defines the classes, in any order, and attaches the
/// categories. Then it runs each `load`: the classes', superclass first, and then the categories'.
void load_image(const std::vector<ClassDefinition> &classes, std::vector<Category> categories);
Class *define_class(ClassDefinition definition);
void attach(Category category);
/// Releases the associations of the class and its metaclass, and frees both. The class must have no
/// subclasses, and the caller must see that it has no instances and that no thread is using it.
void dispose_class(Class *doomed);

/// Null if there is none. "Object", "Tagged" and "WeakBox" are always there.
Class *find_class(std::string_view name);
Class *tagged_class();

/// Null for nil.
inline Class *class_of(const Object *object) {
  if (!has_header(object)) [[unlikely]] {
    return object == nullptr ? nullptr : tagged_class();
  }
  return object->isa.load(std::memory_order_acquire);
}

/// The class's own, shadowed ones included, in the order of lookup. A metaclass has the class ones.
std::vector<const InstalledMethod *> methods_of(Class *its_class);
/// The class's own and its categories'.
std::vector<Property> properties_of(Class *its_class);
bool responds_to(Class *its_class, Selector selector);
/// Whether the class, a superclass or a category of one adopts the protocol, or one that adopts it.
bool conforms_to(Class *its_class, const Protocol &protocol);
/// What the protocol requires and the class lacks, such as "-name" or "+shared".
std::vector<std::string> missing_methods(Class *its_class, const Protocol &protocol);

/// Reads and writes an ivar as its ownership says. The search starts at the object's class.
Ref get_ivar(Id object, std::string_view name);
void set_ivar(Id object, std::string_view name, Id value);

} // namespace assoc::runtime
