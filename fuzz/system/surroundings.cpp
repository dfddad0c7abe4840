#include "surroundings.hpp"

#include "process_info.hpp"
#include "sanitizers.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <tuple>

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

namespace assoc::kit {
namespace {

volatile std::sig_atomic_t stop_signal = 0;
bool is_catching = false;
bool started_with_no_output = false;

} // namespace

void reset_signals() {
  for (int signal = 1; signal < NSIG; ++signal) {
    // A sanitizer's handlers give its diagnosis of a crash.
    if (!is_sanitized() || (signal != SIGSEGV && signal != SIGBUS && signal != SIGFPE)) {
      std::ignore = std::signal(signal, SIG_DFL);
    }
  }
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

void settle_surroundings() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR) == STDOUT_FILENO) {
      started_with_no_output = true;
    }
  }
  const bool under_nohup = std::signal(SIGHUP, SIG_IGN) == SIG_IGN;
  reset_signals();
  std::ignore = std::signal(SIGHUP, under_nohup ? SIG_IGN : SIG_DFL);
  // Each of these then shows as a write that fails.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);

  this_program();

  // The model follows a chain of deallocs by recursion.
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = std::min<rlim_t>(stack.rlim_max, 64 << 20);
  setrlimit(RLIMIT_STACK, &stack);
}

void catch_interruptions() {
  is_catching = true;
  struct sigaction action{};
  action.sa_handler = [](int signal) { stop_signal = signal; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, SIG_IGN) != SIG_IGN) {
      sigaction(signal, &action, nullptr);
    }
  }
}

void check_for_interruption() {
  if (!is_catching) {
    return;
  }
  if (stop_signal != 0) {
    throw Interrupted("a signal asked it to stop");
  }
  pollfd output{STDOUT_FILENO, 0, 0};
  poll(&output, 1, 0);
  if (started_with_no_output || (output.revents & (POLLERR | POLLHUP)) != 0 ||
      std::ferror(stdout) != 0) {
    throw Interrupted("standard output was closed");
  }
}

} // namespace assoc::kit
