// What the driver asks of a port, and what the port says back.
#pragma once

#include "terms.hpp"

#include <assoc/port.h>

#include <cstdint>

namespace assoc::kit {

using model::Id;
using model::Life;
using model::nil;
using model::Policy;
namespace policy = model::policy;

/// operations.hpp describes each. Only those that a port is sent have fixed numbers.
enum class Op : std::uint8_t { // NOLINT(readability-enum-initial-value)
  reset = ASSOC_OP_RESET,
  make = ASSOC_OP_NEW,
  retain = ASSOC_OP_RETAIN,
  release = ASSOC_OP_RELEASE,
  set = ASSOC_OP_SET,
  get = ASSOC_OP_GET,
  remove = ASSOC_OP_REMOVE,
  push = ASSOC_OP_PUSH,
  pop = ASSOC_OP_POP,
  make_tagged = ASSOC_OP_TAGGED,
  make_class = ASSOC_OP_CLASS,
  make_metaclass = ASSOC_OP_METACLASS,
  reclass = ASSOC_OP_RECLASS,
  dispose = ASSOC_OP_DISPOSE,
  weak = ASSOC_OP_WEAK,
  load = ASSOC_OP_LOAD,
  cas = ASSOC_OP_CAS,
  create = ASSOC_OP_CREATE,
  list = ASSOC_OP_LIST,
  autorelease = ASSOC_OP_AUTORELEASE,
  copy_weak = ASSOC_OP_COPY_WEAK,
  move_weak = ASSOC_OP_MOVE_WEAK,
  destroy_weak = ASSOC_OP_DESTROY_WEAK,
  address = ASSOC_OP_ADDRESS,
  get_retained = ASSOC_OP_GET_RETAINED,
  // No port is sent the rest.
  expect,
  on,
  repeat,
  churn,
  thread,
  wait,
  end,
};

/// The table of operations says which fields each uses.
struct Call {
  Op op = Op::reset;
  bool forbids = false;
  Id object = nil; // The first, second and third objects that the call names.
  Id value = nil;
  Id other = nil;
  std::uint64_t key = 0;    // The key or weak slot that the call acts on.
  std::uint64_t source = 0; // The weak slot that it reads.
  Policy policy = 0;
};

/// An id, or zero for nil and for plain success, or one of the following.
using Reply = std::int64_t;
inline constexpr Reply refused = ASSOC_REPLY_REFUSED;
inline constexpr Reply mismatch = ASSOC_REPLY_MISMATCH;
inline constexpr Reply unknown_object = ASSOC_REPLY_UNKNOWN;

enum class Callback : std::uint8_t {
  dying = ASSOC_EVENT_DYING,
  destruct = ASSOC_EVENT_DESTRUCT,
  copy = ASSOC_EVENT_COPY,
  notice = ASSOC_EVENT_NOTICE,
  freed = ASSOC_EVENT_FREED,
  listed = ASSOC_EVENT_LISTED,
  unknown = UINT8_MAX,
};

/// Whether the driver may call the port from inside it.
constexpr bool runs_hooks(Callback callback) {
  return callback == Callback::dying || callback == Callback::destruct ||
         callback == Callback::copy || callback == Callback::notice;
}

} // namespace assoc::kit
