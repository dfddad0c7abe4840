#pragma once

#include <assoc/policy.hpp>
#include <assoc/runtime/declarations.hpp>
#include <assoc/runtime/object.hpp>

namespace assoc::runtime {

/// Throws Error if the set is refused, and std::bad_alloc if memory runs out.
void set_associated(Id owner, const void *key, Id value, Policy policy);
Id get_associated(Id owner, const void *key);
void remove_associated(Id owner);

/// The owner retains a box that refers to the value weakly.
void set_weak_associated(Id owner, const void *key, Id value);
Ref get_weak_associated(Id owner, const void *key);

/// Gives a category a property and its accessors. It has a key of its own, so a property that
/// shadows it has another value. The policy follows from the property's attributes.
void add_associated_property(Category &category, const Property &property);

} // namespace assoc::runtime
