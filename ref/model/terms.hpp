// The terms of SPEC.md: objects, policies, and what a correct program may do with them.
#pragma once

#include <cstdint>

namespace assoc::model {

/// Objects are numbered from 1, in the order in which they are made.
using Id = std::uint32_t;
inline constexpr Id nil = 0;

using Key = std::uint64_t;
using Slot = std::uint64_t;
using Policy = std::uint64_t;

namespace policy {
inline constexpr Policy assign = 0;
inline constexpr Policy retain_nonatomic = 1;
inline constexpr Policy copy_nonatomic = 3;
inline constexpr Policy retain = 0x301;
inline constexpr Policy copy = 0x303;
inline constexpr Policy system = 0x10000;

constexpr Policy base(Policy policy) { return policy & ~system; }
constexpr bool is_system(Policy policy) { return (policy & system) != 0; }
constexpr bool holds(Policy policy) { return base(policy) != assign; }
constexpr bool copies(Policy policy) {
  return base(policy) == copy || base(policy) == copy_nonatomic;
}
constexpr bool is_atomic(Policy policy) { return base(policy) == retain || base(policy) == copy; }
constexpr bool is_known(Policy policy) {
  return !holds(policy) || base(policy) == retain_nonatomic || copies(policy) || is_atomic(policy);
}
} // namespace policy

enum class ObjectKind : std::uint8_t { nothing, instance, tagged, plain_class, metaclass };
enum class Life : std::uint8_t { alive, dying, freed };

/// What a program knows of an object. That is enough to tell which of its calls are defined.
struct Known {
  ObjectKind kind = ObjectKind::nothing;
  Life life = Life::alive;

  [[nodiscard]] bool is_instance() const { return kind == ObjectKind::instance; }
  [[nodiscard]] bool is_live_instance() const { return is_instance() && life == Life::alive; }
  [[nodiscard]] bool is_live_class() const {
    return kind == ObjectKind::plain_class && life == Life::alive;
  }
  [[nodiscard]] bool is_counted() const { return is_instance() || kind == ObjectKind::tagged; }
  [[nodiscard]] bool may_be_autoreleased() const { return is_counted() && life == Life::alive; }
  [[nodiscard]] bool may_be_weak() const { return kind == ObjectKind::nothing || is_instance(); }
  [[nodiscard]] bool may_be_retained() const { return life == Life::alive; }
  [[nodiscard]] bool must_be_noticed() const { return is_instance(); }
  /// Only instances have a copy method here.
  [[nodiscard]] bool may_be_stored(Policy with) const {
    return kind == ObjectKind::nothing || !policy::holds(with) ||
           (policy::copies(with) ? is_live_instance() : may_be_retained());
  }
};

/// User code that a runtime runs from inside its calls.
enum class UserCode : std::uint8_t { dealloc, copy, notice };

/// What a runtime might cap, page, or count in a narrow integer.
enum class Quantity : std::uint8_t {
  teardown_rounds,
  nested_deallocs,
  weak_slots,
  weak_targets,
  pool_depth,
  pool_entries,
  keys,
  owners,
  erasures,
  references,
  objects,
  calls,
  traces, // In one process.
};
inline constexpr unsigned quantity_count = 13;

} // namespace assoc::model
