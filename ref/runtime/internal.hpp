// What the runtime's source files share.
#pragma once

#include <assoc/runtime/class.hpp>

#include <mutex>

namespace assoc::runtime {

/// Never destroyed, so that objects can still be used while the program exits.
template <class T, int Which = 0> T &forever() {
  static T &instance = *new T;
  return instance;
}

/// Guards the registry and every class's lists. No user code runs under it.
inline std::mutex &runtime_lock() { return forever<std::mutex>(); }

// These need the lock.
Class::Writable &realise(Class *its_class);
/// Puts a category's methods in front of a realised class's, and flushes the caches that hide them.
void install(Class *its_class, const Category &category);
const InstalledMethod *search(Class *start, Selector selector);

/// With its extensions merged, its properties given ivars and accessors, and its ivars laid out.
Class::ReadOnly lay_out(ClassDefinition definition, std::span<const Extension> extensions,
                        Class *superclass);

void construct_ivars(Id object, const Class *its_class);
/// Sets those of one class to nil, and gives whether that released anything.
bool clear_ivars(Id object, const Class *its_class);
/// With no retain, since an assigned value may dangle. Not for a weak ivar.
Id peek_ivar(Id object, const Class::PlacedIvar &ivar);
Ref load_ivar(Id object, const Class::PlacedIvar &ivar);
/// Gives the value that the ivar held, for the caller to release.
Ref exchange_ivar(Id object, const Class::PlacedIvar &ivar, Id value);

void release_associations(Id dying);
void clear_association_flag(Id owner);

} // namespace assoc::runtime
