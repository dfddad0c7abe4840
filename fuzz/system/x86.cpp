#include "x86.hpp"

#include "shared_memory.hpp"

#include <array>
#include <atomic>

namespace assoc::kit::x86 {
namespace {

constexpr unsigned most_length = 15;

bool within(unsigned code, unsigned least, unsigned most) { return code >= least && code <= most; }

template <class Number> Number read(const void *address) {
  Number number = 0;
  __builtin_memcpy(&number, address, sizeof number);
  return number;
}

const Byte *past_prefixes(const Byte *code) {
  while (within(*code, 0x64, 0x67) || *code == 0xf0 || *code == 0xf2 || *code == 0xf3 ||
         (*code < 0x40 && *code % 8 == 6) || within(*code, 0x40, 0x4f)) {
    ++code;
  }
  return code;
}

/// Or enter the kernel, or change the flags wholesale.
bool may_branch(const Byte *code) {
  code = past_prefixes(code);
  if (code[0] == 0x0f) {
    return within(code[1], 0x80, 0x8f) || code[1] <= 0x0b || within(code[1], 0x34, 0x35);
  }
  return within(code[0], 0x70, 0x7f) || within(code[0], 0xe0, 0xeb) ||
         within(code[0], 0xc2, 0xc3) || within(code[0], 0xca, 0xcf) ||
         within(code[0], 0x9c, 0x9d) || (code[0] == 0xff && within(code[1] / 8 % 8, 2, 5)) ||
         (within(code[0], 0xc6, 0xc7) && code[1] == 0xf8);
}

bool condition_holds(unsigned condition, std::uint64_t flags) {
  const auto flag = [&](unsigned place) { return ((flags >> place) & 1) != 0; };
  const bool carry = flag(0);
  const bool zero = flag(6);
  const bool sign = flag(7);
  const bool overflow = flag(11);
  const std::array tests{overflow,
                         carry,
                         zero,
                         carry || zero,
                         sign,
                         flag(2),
                         sign != overflow,
                         zero || sign != overflow};
  return tests[condition / 2 % 8] != (condition % 2 == 1);
}

/// A hash of the bytes, with the length in the low bits. No instruction begins with another, so
/// bytes that match have that length, wherever they stand.
std::uint64_t signature(const Byte *code, unsigned length) {
  std::uint64_t hash = 0;
  for (unsigned index = 0; index < length; ++index) {
    hash = (hash + code[index] + 1) * 0x9fb21c651e98df25;
    hash ^= hash >> 32;
  }
  return (hash & ~std::uint64_t{most_length}) | length;
}

std::atomic<std::uint64_t> &signature_at(const Byte *code) {
  static const auto &table = *new SharedMemory<std::atomic<std::uint64_t>>(1 << 18);
  const auto address = reinterpret_cast<std::uintptr_t>(code);
  return table.items()[(address + ((address >> 18) * 0x9e3779b1)) % table.items().size()];
}

} // namespace

bool may_touch_shared_memory(const Byte *code) {
  while (*code == 0x66 || *code == 0xf2 || *code == 0xf3 || *code == 0x2e) {
    ++code;
  }
  const bool high_base = within(*code, 0x40, 0x4f) && (*code & 1) != 0;
  code += within(*code, 0x40, 0x4f) ? 1 : 0;
  const bool escaped = *code == 0x0f;
  const unsigned op = code[escaped ? 1 : 0];
  const Byte *operands = code + (escaped ? 2 : 1);
  if (escaped ? within(op, 0x80, 0x8f) || within(op, 0x1e, 0x1f) // Branches and padding.
              : within(op, 0x50, 0x5f) || within(op, 0x70, 0x7f) || within(op, 0xb0, 0xbf) ||
                    within(op, 0xe8, 0xeb) || within(op, 0x90, 0x99) || within(op, 0xa8, 0xa9) ||
                    op == 0x8d || op == 0xc3 || op == 0xc9 || (op < 0x40 && op % 8 / 2 == 2)) {
    return false;
  }
  const bool names_operands =
      escaped ? within(op, 0x10, 0x17) || within(op, 0x28, 0x2f) || within(op, 0x40, 0x7f) ||
                    within(op, 0x90, 0x9f) || within(op, 0xa3, 0xbf) || within(op, 0xd0, 0xef)
              : (op < 0x40 && op % 8 < 4) || within(op, 0x80, 0x8b) || within(op, 0xc0, 0xc1) ||
                    within(op, 0xc6, 0xc7) || within(op, 0xd0, 0xd3) || within(op, 0xf6, 0xf7) ||
                    op == 0x63 || op == 0x69 || op == 0x6b || op == 0xff;
  return !names_operands ||
         (operands[0] >> 6 != 3 && (operands[0] % 8 != 4 || operands[1] != 0x24 || high_base));
}

std::optional<std::uintptr_t> branch_target(const Byte *code, std::uint64_t flags,
                                            std::uintptr_t stack) {
  const auto after = [&](unsigned length, std::intptr_t offset = 0) {
    return reinterpret_cast<std::uintptr_t>(code) + length + offset;
  };
  if (within(code[0], 0x70, 0x7f) || code[0] == 0xeb) {
    return after(2, code[0] == 0xeb || condition_holds(code[0], flags) ? read<std::int8_t>(code + 1)
                                                                       : 0);
  }
  if (code[0] == 0x0f && within(code[1], 0x80, 0x8f)) {
    return after(6, condition_holds(code[1], flags) ? read<std::int32_t>(code + 2) : 0);
  }
  if (code[0] == 0xe8 || code[0] == 0xe9) {
    return after(5, read<std::int32_t>(code + 1));
  }
  if (code[0] == 0xff && (code[1] == 0x15 || code[1] == 0x25)) { // Through a table of imports.
    return read<std::uintptr_t>(code + 6 + read<std::int32_t>(code + 2));
  }
  return code[0] == 0xc3 ? std::optional(read<std::uintptr_t>(reinterpret_cast<void *>(stack)))
                         : std::nullopt;
}

void learn_length(const Byte *code, const Byte *next) {
  if (next > code && next - code <= most_length && !may_branch(code)) {
    signature_at(code).store(signature(code, unsigned(next - code)), std::memory_order_relaxed);
  }
}

unsigned known_length(const Byte *code) {
  const std::uint64_t known = signature_at(code).load(std::memory_order_relaxed);
  const unsigned length = known & most_length;
  // The entry may be another instruction's, so nothing is read from the next page.
  const bool is_on_one_page = (reinterpret_cast<std::uintptr_t>(code) % 4096) + length <= 4096;
  return is_on_one_page && signature(code, length) == known ? length : 0;
}

} // namespace assoc::kit::x86
