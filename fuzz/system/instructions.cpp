#include "instructions.hpp"

#if defined(__x86_64__) && defined(__linux__)

#include "process_info.hpp"
#include "sanitizers.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <tuple>
#include <utility>

#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>

namespace assoc::kit {
namespace {

using Byte = unsigned char;

/// While it is set, the processor raises SIGTRAP after each instruction.
constexpr greg_t trap_flag = 0x100;
constexpr Byte trap_instruction = 0xcc;

thread_local volatile Stepping::Visit visitor = nullptr;
thread_local volatile bool is_stepping = false;
thread_local volatile bool owns_breakpoint = false;
thread_local std::uintptr_t last_step = 0;

struct Breakpoint {
  std::atomic<volatile Byte *> place{nullptr}; // Stays set after it is cleared.
  std::atomic<bool> is_set{false};
  Byte original = 0;
  std::uint32_t passes = 0;
  void (*stop)() = nullptr;
} breakpoint;

struct sigaction other_traps;

bool within(unsigned code, unsigned least, unsigned most) { return code >= least && code <= most; }

/// False only for common instructions that surely use nothing but registers and the stack.
/// Stopping before one of those is the same as stopping after it.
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

/// After these system calls a trap might not be delivered, or might reach a new thread.
bool ends_stepping(const Byte *code, greg_t call) {
  constexpr greg_t clone3 = 435;
  return code[0] == 0x0f && code[1] == 0x05 &&
         (call == SYS_rt_sigprocmask || call == SYS_clone || call == clone3 || call == SYS_fork ||
          call == SYS_vfork || call == SYS_rt_sigaction);
}

void after_step(greg_t *registers) {
  const auto address = static_cast<std::uintptr_t>(registers[REG_RIP]);
  const auto *code = reinterpret_cast<const Byte *>(address);
  if (owns_breakpoint && breakpoint.is_set) { // This step was over the breakpoint.
    *breakpoint.place.load() = trap_instruction;
  }
  // A repeated string instruction traps once for each element.
  if (is_stepping && (ends_stepping(code, registers[REG_RAX]) ||
                      (std::exchange(last_step, address) != address &&
                       may_touch_shared_memory(code) && !visitor(address)))) {
    is_stepping = false;
    visitor = nullptr;
  }
  registers[REG_EFL] &= is_stepping ? ~greg_t{0} : ~trap_flag;
}

void at_breakpoint(greg_t *registers) {
  *breakpoint.place.load() = breakpoint.original;
  --registers[REG_RIP];
  if (owns_breakpoint && breakpoint.is_set && breakpoint.passes-- > 0) {
    registers[REG_EFL] |= trap_flag;
  } else if (breakpoint.is_set.exchange(false) && owns_breakpoint) {
    breakpoint.stop();
  }
}

void on_trap(int signal, siginfo_t *info, void *context) {
  greg_t *registers = static_cast<ucontext_t *>(context)->uc_mcontext.gregs;
  if (info->si_code == TRAP_TRACE) {
    after_step(registers);
  } else if (registers[REG_RIP] - 1 == reinterpret_cast<greg_t>(breakpoint.place.load())) {
    at_breakpoint(registers);
  } else { // A trap of the port's own, which must still be a crash.
    sigaction(signal, &other_traps, nullptr);
    std::ignore = std::raise(signal);
  }
}

void catch_traps() {
  struct sigaction action{};
  action.sa_sigaction = on_trap;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  struct sigaction before{};
  if (sigaction(SIGTRAP, &action, &before) == 0 && before.sa_sigaction != on_trap) {
    other_traps = before;
  }
}

bool make_writable(std::uintptr_t address) {
  constexpr std::uintptr_t page_size = 4096;
  static std::array<std::uintptr_t, 61> writable{};
  const std::uintptr_t page = address / page_size;
  if (writable[page % writable.size()] != page &&
      mprotect(reinterpret_cast<void *>(page * page_size), page_size,
               PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
    return false;
  }
  writable[page % writable.size()] = page;
  return true;
}

} // namespace

bool can_stop_at_instructions() {
  static const bool can = [] {
    static volatile bool has_stepped = false;
    if (is_sanitized() || is_being_debugged() ||
        !make_writable(reinterpret_cast<std::uintptr_t>(&catch_traps))) {
      return false;
    }
    catch_traps();
    const Stepping stepping([](std::uintptr_t) { return has_stepped = true, false; });
    has_stepped = has_stepped;
    return has_stepped;
  }();
  if (can) {
    catch_traps(); // A new process has had its handlers reset.
  }
  return can;
}

Stepping::Stepping(Visit visit) {
  visitor = visit;
  resume();
}

Stepping::~Stepping() {
  pause();
  visitor = nullptr;
}

void Stepping::pause() { is_stepping = false; }

// The flags go through the stack, so this must not be inlined into code that keeps data below it.
[[gnu::noinline]] void Stepping::resume() {
  if (visitor != nullptr) {
    is_stepping = true;
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | trap_flag);
  }
}

void set_breakpoint(std::uintptr_t instruction, std::uint32_t passes, void (*stop)()) {
  if (make_writable(instruction)) {
    auto *place = reinterpret_cast<volatile Byte *>(instruction);
    breakpoint.place = place;
    breakpoint.original = *place;
    breakpoint.passes = passes;
    breakpoint.stop = stop;
    breakpoint.is_set = true;
    owns_breakpoint = true;
    *place = trap_instruction;
  }
}

void clear_breakpoint() {
  owns_breakpoint = false;
  if (breakpoint.is_set.exchange(false)) {
    *breakpoint.place.load() = breakpoint.original;
  }
}

} // namespace assoc::kit

#else

namespace assoc::kit {

bool can_stop_at_instructions() { return false; }
Stepping::Stepping(Visit /*visit*/) {}
Stepping::~Stepping() = default;
void Stepping::pause() {}
void Stepping::resume() {}
void set_breakpoint(std::uintptr_t /*instruction*/, std::uint32_t /*passes*/, void (* /*stop*/)()) {
}
void clear_breakpoint() {}

} // namespace assoc::kit

#endif
