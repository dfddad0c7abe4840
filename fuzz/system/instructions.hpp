// Stopping a thread at a chosen instruction of code that we did not build. It works on x86-64
// Linux, and uses SIGTRAP.
#pragma once

#include <csignal>
#include <cstdint>

namespace assoc::kit {

/// For stopping a thread wherever it is. Few programs have a use for this one.
inline constexpr int park_signal = SIGVTALRM;

/// False on other systems, and under a debugger, an emulator or a sanitizer.
bool can_stop_at_instructions();

/// While it lasts, `visit` is called, from a signal handler, before each of this thread's
/// instructions that may touch memory which another thread can see. It gives false to hear no more.
class Stepping {
public:
  using Visit = bool (*)(std::uintptr_t instruction);
  explicit Stepping(Visit visit);
  Stepping(const Stepping &) = delete;
  Stepping &operator=(const Stepping &) = delete;
  ~Stepping();

  /// For the kit's own code, when a port calls it.
  static void pause();
  static void resume();
};

/// Given the address by which a report should name the place.
using OnBreakpoint = void (*)(std::uintptr_t place);

/// Has `stop` called, from a signal handler, when this thread is about to run the instruction after
/// having run it `passes` times. There is one breakpoint, and any other thread that meets it clears
/// it. Where the code cannot be changed, nothing happens.
void set_breakpoint(std::uintptr_t instruction, std::uint32_t passes, OnBreakpoint stop);
void clear_breakpoint();

} // namespace assoc::kit
