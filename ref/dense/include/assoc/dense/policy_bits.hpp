// What each policy asks of the store.
#pragma once

#include <assoc/dense/entry.hpp>
#include <assoc/policy.hpp>

namespace assoc::dense {

constexpr bool is_system(Policy policy) { return (Word(policy) & system_bit) != 0; }

constexpr bool is_known(Policy policy) {
  switch (Policy{Word(policy) & ~system_bit}) {
  case Policy::assign:
  case Policy::retain_nonatomic:
  case Policy::copy_nonatomic:
  case Policy::retain:
  case Policy::copy:
    return true;
  }
  return false;
}

// Of the known policies, bit 0 is set in all that hold a reference, bit 1 in those that copy, and
// bit 8 in the atomic ones.
constexpr bool copies(Policy policy) { return (Word(policy) & 2) != 0; }
constexpr Kind kind_of(Policy policy) {
  return static_cast<Kind>(Word(Kind::assigned) + (Word(policy) & 1) + ((Word(policy) >> 8) & 1));
}

} // namespace assoc::dense
