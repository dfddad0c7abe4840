#include "single_step.hpp"

// A sanitizer's own code must not be interrupted, and has too many instructions to step through.
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
#define ASSOC_SANITIZED
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer) || __has_feature(address_sanitizer)
#define ASSOC_SANITIZED
#endif
#endif

#if defined(__x86_64__) && defined(__linux__) && !defined(ASSOC_SANITIZED)

#include <csignal>
#include <tuple>

#include <ucontext.h>

namespace assoc {
namespace {

/// While it is set, the processor raises SIGTRAP after each instruction.
constexpr greg_t trap_flag = 0x100;

thread_local volatile unsigned steps_left = 0;
thread_local const std::function<void()> *volatile pending = nullptr;

void interrupt() {
  if (const std::function<void()> *interruption = pending) {
    pending = nullptr;
    (*interruption)();
  }
}

void on_trap(int /*signal*/, siginfo_t *info, void *context) {
  if (info->si_code != TRAP_TRACE) { // A trap of the port's own, which must still be a crash.
    std::ignore = std::signal(SIGTRAP, SIG_DFL);
    std::ignore = std::raise(SIGTRAP);
  } else if (steps_left > 0) {
    steps_left = steps_left - 1;
  } else {
    static_cast<ucontext_t *>(context)->uc_mcontext.gregs[REG_EFL] &= ~trap_flag;
    interrupt();
  }
}

} // namespace

void run_interrupted(unsigned instructions, const std::function<void()> &body,
                     const std::function<void()> &interruption) {
  [[maybe_unused]] static const int installed = [] {
    struct sigaction action{};
    action.sa_sigaction = on_trap;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    return sigaction(SIGTRAP, &action, nullptr);
  }();
  pending = &interruption;
  steps_left = instructions;
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | trap_flag);
  body();
  steps_left = 0; // So the next trap, if any, is the last.
  interrupt();
}

} // namespace assoc

#else

void assoc::run_interrupted(unsigned /*instructions*/, const std::function<void()> &body,
                            const std::function<void()> &interruption) {
  body();
  interruption();
}

#endif
