// The little that the stepper needs to know about x86-64 instructions.
#pragma once

#include <cstdint>
#include <optional>

namespace assoc::kit::x86 {

using Byte = unsigned char;

/// False only for common instructions that surely use nothing but registers and the stack.
/// Stopping before one of those is the same as stopping after it.
bool may_touch_shared_memory(const Byte *code);

/// Where a common jump, call or return is about to go. Nothing for any other instruction.
std::optional<std::uintptr_t> branch_target(const Byte *code, std::uint64_t flags,
                                            std::uintptr_t stack);

/// Lengths are learnt by watching, and never decoded. Processes that are forked after the first
/// call of either function share them.
void learn_length(const Byte *code, const Byte *next);
/// 0 if it has not been learnt, or if the instruction may branch.
unsigned known_length(const Byte *code);

} // namespace assoc::kit::x86
