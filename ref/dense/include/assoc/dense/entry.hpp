#pragma once

#include <assoc/dense/system.hpp>
#include <assoc/policy.hpp>

#include <bit>
#include <cstdint>

namespace assoc::dense {

/// To a leak checker, a disguised address does not look like a pointer, and so keeps nothing
/// reachable. Below Store, every owner and key is disguised.
inline Word disguise_key(const void *key) { return ~reinterpret_cast<Word>(key); }
inline const void *undisguise_key(Word key) { return reinterpret_cast<void *>(~key); }

/// A rotation also suits the hash: objects that are neighbours get consecutive numbers, and owners
/// that are small integers do not crowd into few homes.
inline constexpr int owner_rotation = 4;
inline Word disguise_owner(const void *owner) {
  return std::rotr(reinterpret_cast<Word>(owner), owner_rotation);
}
inline void *undisguise_owner(Word owner) {
  return reinterpret_cast<void *>(std::rotl(owner, owner_rotation));
}

constexpr bool is_system(Policy policy) { return (static_cast<Word>(policy) & system_bit) != 0; }

constexpr bool is_known(Policy policy) {
  switch (Policy{static_cast<Word>(policy) & ~system_bit}) {
  case Policy::assign:
  case Policy::retain_nonatomic:
  case Policy::copy_nonatomic:
  case Policy::retain:
  case Policy::copy:
    return true;
  }
  return false;
}

/// A known policy in three bits. The system bit is left out: system entries have their own map.
using Mode = std::uint8_t;
inline constexpr Mode holds_bit = 1;
inline constexpr Mode copies_bit = 2;
inline constexpr Mode atomic_bit = 4;

constexpr Mode mode_of(Policy policy) {
  const auto bits = static_cast<Word>(policy);
  return (bits & (holds_bit | copies_bit)) | ((bits >> 6) & atomic_bit);
}
constexpr Policy policy_of(Mode mode) {
  return Policy{(mode & Word{holds_bit | copies_bit}) | ((mode & atomic_bit) != 0 ? 0x300U : 0U)};
}

/// The value is null if a copy gave null. A lookup that finds nothing gives Entry{}.
struct Entry {
  Word value = 0;
  Mode mode = 0;

  [[nodiscard]] bool holds_reference() const { return (mode & holds_bit) != 0 && value != 0; }
  [[nodiscard]] bool is_atomic() const { return (mode & atomic_bit) != 0; }
  [[nodiscard]] void *object() const { return reinterpret_cast<void *>(value); }
};

} // namespace assoc::dense
