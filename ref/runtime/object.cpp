// An object's life, from make to the dealloc sequence.
#include "internal.hpp"

#include <assoc/runtime/message.hpp>
#include <assoc/runtime/weak.hpp>

namespace assoc::runtime {
namespace {

/// The nearest class that has ivars of its own, which fixes the whole layout.
const Class *layout_of(const Class *its_class) {
  while (its_class != nullptr && its_class->ro.ivars.empty()) {
    its_class = its_class->ro.superclass;
  }
  return its_class;
}

void require_instantiable(const Class *its_class) {
  if (its_class == nullptr || its_class->is_metaclass() || its_class == tagged_class()) {
    throw Error("nil, a metaclass and Tagged can have no instances made");
  }
}

} // namespace

Ref make(Class *its_class) {
  static const Selector self = selector("self");
  require_instantiable(its_class);
  send(its_class, self); // As +alloc would, this has the class initialised first.
  const Class::ReadOnly &ro = its_class->ro;
  void *memory = ro.allocator != nullptr ? ro.allocator->allocate(ro.instance_size)
                                         : ::operator new(ro.instance_size);
  if (memory == nullptr) {
    throw std::bad_alloc();
  }
  Id object = new (memory) Object{its_class, Object::one_reference};
  construct_ivars(object, its_class);
  return Ref::adopt(object);
}

Ref copy(Id object) {
  static const Selector copy = selector("copy");
  return Ref::adopt(send(object, copy));
}

void change_class(Id object, Class *new_class) {
  require_instantiable(new_class);
  const Class *old_class = class_of(object);
  require_instantiable(old_class);
  if (layout_of(old_class) != layout_of(new_class) ||
      old_class->ro.allocator != new_class->ro.allocator) {
    throw Error("cannot change the class of an object from " + old_class->ro.name + " to " +
                new_class->ro.name + ": their ivars or allocators differ");
  }
  object->isa.store(new_class, std::memory_order_release);
}

void detail::deallocate(Id object) noexcept { // NOLINT(bugprone-exception-escape): see runtime.hpp.
  static const Selector dealloc = selector("dealloc");
  // Weak loads have failed since the count reached zero. From here on no count can kill it again.
  object->state.fetch_or(Object::dying, std::memory_order_relaxed);
  send(object, dealloc);
  for (const Class *each = class_of(object); each != nullptr; each = each->ro.superclass) {
    if (each->ro.destruct) {
      each->ro.destruct(object);
    }
    clear_ivars(object, each);
  }
  // Each flag is read only now, because the step before may have set it.
  const auto has = [&](std::uintptr_t flag) {
    return (object->state.load(std::memory_order_relaxed) & flag) != 0;
  };
  // A value's dealloc may fill an ivar again, and that ivar's value may set an association.
  for (bool again = true; std::exchange(again, false);) {
    if (has(Object::has_associations)) {
      release_associations(object);
    }
    for (const Class *each = class_of(object); each != nullptr; each = each->ro.superclass) {
      again |= clear_ivars(object, each);
    }
  }
  if (has(Object::weakly_referenced)) {
    Weak::clear_all_to(object);
  }
  const Allocator *allocator = class_of(object)->ro.allocator;
  allocator != nullptr ? allocator->free(object) : ::operator delete(object);
}

} // namespace assoc::runtime
