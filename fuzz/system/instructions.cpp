#include "instructions.hpp"

#if defined(__x86_64__) && defined(__linux__)

#include "process_info.hpp"
#include "sanitizers.hpp"
#include "x86.hpp"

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

using x86::Byte;

/// While it is set, the processor raises SIGTRAP after each instruction.
constexpr greg_t trap_flag = 0x100;
constexpr Byte trap_instruction = 0xcc;

thread_local volatile Stepping::Visit visitor = nullptr;
thread_local volatile bool is_stepping = false;
thread_local volatile bool owns_breakpoint = false;
thread_local std::uintptr_t last_step = 0; // The instruction that is being single-stepped, or 0.

struct Breakpoint {
  // It stays set after it is cleared. A handler reads it with no call, since any code may be the
  // place.
  volatile Byte *volatile place = nullptr;
  std::atomic<bool> is_set{false};
  Byte original = 0;
  std::uint32_t passes = 0;
  OnBreakpoint stop = nullptr; // Null if it is only a stage in stepping.
} breakpoint;

struct sigaction other_traps;

const Byte *code_at(std::uintptr_t address) { return reinterpret_cast<const Byte *>(address); }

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

/// After these system calls a trap might not be delivered, or might reach a new thread.
bool ends_stepping(const Byte *code, greg_t call) {
  constexpr greg_t clone3 = 435;
  return code[0] == 0x0f && code[1] == 0x05 &&
         (call == SYS_rt_sigprocmask || call == SYS_clone || call == clone3 || call == SYS_fork ||
          call == SYS_vfork || call == SYS_rt_sigaction);
}

void plant(std::uintptr_t address, std::uint32_t passes, OnBreakpoint stop) {
  auto *place = reinterpret_cast<volatile Byte *>(address);
  breakpoint.place = place;
  breakpoint.original = *place;
  breakpoint.passes = passes;
  breakpoint.stop = stop;
  breakpoint.is_set = true;
  owns_breakpoint = true;
  *place = trap_instruction;
}

void visit(std::uintptr_t address) {
  if (is_stepping && x86::may_touch_shared_memory(code_at(address)) && !visitor(address)) {
    is_stepping = false;
    visitor = nullptr;
  }
}

/// In a virtual machine a single step costs several times as much as a breakpoint. So where the
/// way to the next branch is known, this visits it all, and runs to a breakpoint there.
void go_on(greg_t *registers) {
  const auto address = static_cast<std::uintptr_t>(registers[REG_RIP]);
  registers[REG_EFL] &= ~trap_flag;
  if (is_stepping && ends_stepping(code_at(address), registers[REG_RAX])) {
    is_stepping = false;
    visitor = nullptr;
  }
  // A repeated string instruction traps once for each element.
  if (std::exchange(last_step, 0) != address) {
    visit(address);
  }
  if (!is_stepping) {
    return;
  }
  const unsigned length = x86::known_length(code_at(address));
  const std::uintptr_t next =
      length != 0 ? address + length
                  : x86::branch_target(code_at(address), registers[REG_EFL], registers[REG_RSP])
                        .value_or(0);
  std::array<std::uintptr_t, 32> way; // NOLINT(*-member-init): filling it would call the C library.
  std::size_t count = 0;
  std::uintptr_t end = next;
  // A wild branch must crash in the port, and not here.
  for (unsigned step = 0; end != 0 && count < way.size() && make_writable(end) &&
                          (step = x86::known_length(code_at(end))) != 0;
       end += step) {
    way[count++] = end;
  }
  if (end == 0 || end == address || !make_writable(end)) {
    last_step = address;
    registers[REG_EFL] |= trap_flag;
    return;
  }
  std::for_each(way.begin(), way.begin() + count, visit);
  plant(end, 0, nullptr);
}

void after_step(greg_t *registers) {
  if (owns_breakpoint && breakpoint.is_set) { // This step was over the breakpoint.
    registers[REG_EFL] &= ~trap_flag;
    *breakpoint.place = trap_instruction;
    return;
  }
  if (last_step != 0) {
    x86::learn_length(code_at(last_step), code_at(registers[REG_RIP]));
  }
  go_on(registers);
}

/// A stub that jumps to another library has no name, so there it is the call that led to it.
std::uintptr_t place_to_name(const greg_t *registers) {
  const Byte *code = code_at(registers[REG_RIP]);
  return code[0] == 0xff && code[1] == 0x25
             ? *reinterpret_cast<const std::uintptr_t *>(registers[REG_RSP]) - 1
             : registers[REG_RIP];
}

void at_breakpoint(greg_t *registers) {
  *breakpoint.place = breakpoint.original;
  --registers[REG_RIP];
  if (owns_breakpoint && breakpoint.is_set && breakpoint.passes-- > 0) {
    registers[REG_EFL] |= trap_flag;
  } else if (breakpoint.is_set.exchange(false) && owns_breakpoint) {
    owns_breakpoint = false;
    breakpoint.stop != nullptr ? breakpoint.stop(place_to_name(registers)) : go_on(registers);
  }
}

void on_trap(int signal, siginfo_t *info, void *context) {
  greg_t *registers = static_cast<ucontext_t *>(context)->uc_mcontext.gregs;
  if (info->si_code == TRAP_TRACE) {
    after_step(registers);
  } else if (registers[REG_RIP] - 1 == reinterpret_cast<greg_t>(breakpoint.place)) {
    at_breakpoint(registers);
  } else { // A trap of the port's own, which must still be a crash.
    sigaction(signal, &other_traps, nullptr);
    std::ignore = std::raise(signal);
  }
}

void catch_traps() {
  struct sigaction action{};
  action.sa_sigaction = on_trap;
  // A thread that waits in the handler may run into the next thread's breakpoint.
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER;
  sigaddset(&action.sa_mask, park_signal);
  struct sigaction before{};
  if (sigaction(SIGTRAP, &action, &before) == 0 && before.sa_sigaction != on_trap) {
    other_traps = before;
  }
}

} // namespace

bool can_stop_at_instructions() {
  static const bool can = [] {
    static volatile bool has_stepped = false;
    if (is_sanitized() || is_being_debugged() ||
        !make_writable(reinterpret_cast<std::uintptr_t>(&catch_traps))) {
      return false;
    }
    x86::known_length(code_at(reinterpret_cast<std::uintptr_t>(&catch_traps))); // Makes its table.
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

void set_breakpoint(std::uintptr_t instruction, std::uint32_t passes, OnBreakpoint stop) {
  // Another thread may set the breakpoint as soon as this one is parked.
  sigset_t parking;
  sigemptyset(&parking);
  sigaddset(&parking, park_signal);
  pthread_sigmask(SIG_BLOCK, &parking, nullptr);
  if (make_writable(instruction)) {
    plant(instruction, passes, stop);
  }
  pthread_sigmask(SIG_UNBLOCK, &parking, nullptr);
}

void clear_breakpoint() {
  owns_breakpoint = false;
  if (breakpoint.is_set.exchange(false)) {
    *breakpoint.place = breakpoint.original;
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
void set_breakpoint(std::uintptr_t /*instruction*/, std::uint32_t /*passes*/,
                    OnBreakpoint /*stop*/) {}
void clear_breakpoint() {}

} // namespace assoc::kit

#endif
