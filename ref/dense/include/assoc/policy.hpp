#pragma once

#include <cstdint>

namespace assoc {

/// How an entry holds its value. The numbers are Apple's.
enum class Policy : std::uintptr_t {
  assign = 0,
  retain_nonatomic = 1,
  copy_nonatomic = 3,
  retain = 0x301,
  copy = 0x303,
};

inline constexpr std::uintptr_t system_bit = std::uintptr_t{1} << 16;

/// The same policy for an entry that survives remove_all and is released last at dealloc.
constexpr Policy as_system(Policy policy) {
  return Policy{static_cast<std::uintptr_t>(policy) | system_bit};
}

/// With any status but `ok`, no entry has changed and no reference is kept.
enum class Status : int {
  ok,
  nil_owner,
  forbidden,
  unknown_policy,
  out_of_memory,
  mismatch,
};

constexpr const char *describe(Status status) {
  switch (status) {
  case Status::ok:
    return "success";
  case Status::nil_owner:
    return "nil cannot own a value";
  case Status::forbidden:
    return "the owner's class forbids associated objects";
  case Status::unknown_policy:
    return "the policy is not one that this call accepts";
  case Status::out_of_memory:
    return "out of memory";
  case Status::mismatch:
    return "the key does not hold the expected value";
  }
  return "unknown status";
}

} // namespace assoc
