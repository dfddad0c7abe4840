// What the driver asks of a port, and what the port says back. <assoc/port.h> has the same numbers.
#pragma once

#include <cstdint>

namespace assoc {

/// Objects are numbered from 1, in the order in which they are made.
using Id = std::uint32_t;
inline constexpr Id nil = 0;

enum class Op : std::uint8_t {
  reset,
  make,
  retain,
  release,
  set,
  get,
  remove,
  push,
  pop,
  make_tagged,
  make_class,
  make_metaclass,
  reclass,
  dispose,
  weak,
  load,
  cas,
  create,
  list,
  // The rest occur only in traces.
  expect,
  on,
  repeat,
  thread,
  end,
};

struct Call {
  Op op = Op::reset;
  Id object = nil;
  Id value = nil;        // Also a class or superclass.
  Id other = nil;        // The freed object whose address to take, or the value that cas expects.
  std::uint64_t key = 0; // Also a weak slot.
  std::uint64_t policy = 0; // For a class, 1 if it forbids associations.
};

/// An id, or zero for nil and for plain success, or one of the following.
using Reply = std::int64_t;
inline constexpr Reply refused = -1;
inline constexpr Reply mismatch = -2;
inline constexpr Reply unknown_object = -3;

/// The first four can run a hook.
enum class Callback : std::uint8_t { dying, destruct, copy, notice, freed, listed };

namespace policy {
inline constexpr std::uint64_t assign = 0;
inline constexpr std::uint64_t retain_nonatomic = 1;
inline constexpr std::uint64_t copy_nonatomic = 3;
inline constexpr std::uint64_t retain = 0x301;
inline constexpr std::uint64_t copy = 0x303;
inline constexpr std::uint64_t system = 0x10000;

constexpr std::uint64_t base(std::uint64_t policy) { return policy & ~system; }
constexpr bool is_system(std::uint64_t policy) { return (policy & system) != 0; }
constexpr bool copies(std::uint64_t policy) {
  return base(policy) == copy || base(policy) == copy_nonatomic;
}
constexpr bool is_atomic(std::uint64_t policy) {
  return base(policy) == retain || base(policy) == copy;
}
} // namespace policy

constexpr bool stores_value(Op op) { return op == Op::set || op == Op::cas || op == Op::create; }
constexpr bool makes_object(Op op) {
  return op == Op::make || (op >= Op::make_tagged && op <= Op::make_metaclass);
}
constexpr bool has_key(Op op) { return stores_value(op) || op == Op::get; }
constexpr bool has_owner(Op op) { return has_key(op) || op == Op::remove || op == Op::list; }
constexpr bool opens_block(Op op) { return op == Op::on || op == Op::repeat || op == Op::thread; }

} // namespace assoc
