// The runtime as the store's host. Include this for the store's other calls.
#pragma once

#include <assoc/runtime/class.hpp>
#include <assoc/runtime/object.hpp>
#include <assoc/store.hpp>

namespace assoc::runtime {

struct ObjectHost {
  static void retain(void *object) { runtime::retain(static_cast<Id>(object)); }
  static void release(void *object) { runtime::release(static_cast<Id>(object)); }
  static void autorelease(void *object);
  static void *copy(void *object) { return runtime::copy(static_cast<Id>(object)).detach(); }
  static void mark(void *owner);
  /// A tagged pointer has no room for the flag.
  static bool is_marked(void *owner) {
    const Object *object = static_cast<Id>(owner);
    return is_tagged(object) ||
           (object->state.load(std::memory_order_relaxed) & Object::has_associations) != 0;
  }
  /// Sends `noteAssociatedObjects`.
  static void notice(void *owner);
  static bool forbids(void *owner) {
    return class_of(static_cast<Id>(owner))->ro.forbids_associations;
  }
};

Store<ObjectHost> &store();

} // namespace assoc::runtime
