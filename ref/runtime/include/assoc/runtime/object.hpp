#pragma once

#include <atomic>
#include <cstdint>
#include <stdexcept>
#include <utility>

namespace assoc::runtime {

class Error : public std::logic_error {
public:
  using std::logic_error::logic_error;
};

struct Class;

/// The header of every object. Its ivars follow it.
struct Object {
  // The bits of `state`. The count of references stands above them.
  static constexpr std::uintptr_t dying = 1;
  static constexpr std::uintptr_t immortal = 2;
  static constexpr std::uintptr_t has_associations = 4;
  static constexpr std::uintptr_t weakly_referenced = 8;
  static constexpr std::uintptr_t one_reference = 16;

  std::atomic<Class *> isa;
  std::atomic<std::uintptr_t> state;
};

using Id = Object *;

/// A small integer held in the pointer itself. It has no memory, and never dies.
inline Id tagged(std::intptr_t number) {
  return reinterpret_cast<Id>((static_cast<std::uintptr_t>(number) << 1) | 1);
}
inline bool is_tagged(const Object *object) {
  return (reinterpret_cast<std::uintptr_t>(object) & 1) != 0;
}
inline std::intptr_t tagged_number(const Object *object) {
  return reinterpret_cast<std::intptr_t>(object) >> 1;
}

inline bool has_header(const Object *object) { return object != nullptr && !is_tagged(object); }

namespace detail {
void deallocate(Id object) noexcept;
}

inline Id retain(Id object) {
  if (has_header(object)) {
    object->state.fetch_add(Object::one_reference, std::memory_order_relaxed);
  }
  return object;
}

inline void release(Id object) {
  if (has_header(object)) {
    const std::uintptr_t before =
        object->state.fetch_sub(Object::one_reference, std::memory_order_acq_rel);
    if ((before & ~(Object::has_associations | Object::weakly_referenced)) ==
        Object::one_reference) {
      detail::deallocate(object);
    }
  }
}

/// Owns one reference, or is nil.
class Ref {
public:
  Ref() = default;
  explicit Ref(Id borrowed) : object_(retain(borrowed)) {}
  /// Takes over a reference that the caller owns.
  static Ref adopt(Id owned) {
    Ref ref;
    ref.object_ = owned;
    return ref;
  }
  Ref(const Ref &other) : Ref(other.object_) {}
  Ref(Ref &&other) noexcept : object_(other.detach()) {}
  Ref &operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { release(object_); }

  operator Id() const { return object_; } // NOLINT(*-explicit-*): a Ref lends itself to any call.
  /// Hands the reference to the caller.
  Id detach() { return std::exchange(object_, nullptr); }

private:
  Id object_ = nullptr;
};

/// A new instance, with every ivar nil.
Ref make(Class *its_class);
/// Sends `copy`.
Ref copy(Id object);
/// The new class must have the same ivars and allocator.
void change_class(Id object, Class *new_class);

} // namespace assoc::runtime
