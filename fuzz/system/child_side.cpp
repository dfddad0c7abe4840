// The part of ChildProcess that runs in the child.
#include "child_process.hpp"

#include "process_info.hpp"
#include "sanitizers.hpp"
#include "surroundings.hpp"
#include "threads.hpp"

#include <csignal>
#include <cstdio>
#include <thread>
#include <tuple>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace assoc::kit {
namespace {

std::atomic<pthread_t> running_thread;
pid_t first_process = 0; // The child itself, and not a copy of it.

} // namespace

void ChildProcess::on_crash(int signal) {
  if (signal == SIGQUIT && pthread_equal(pthread_self(), running_thread.load()) == 0) {
    pthread_kill(running_thread, signal);
    return;
  }
  std::ignore = std::signal(signal, SIG_DFL);
  if (!own->has_stack) {
    own->stack_size = record_stack(own->stack);
    own->has_stack = true;
  }
  std::ignore = std::raise(signal);
}

void ChildProcess::catch_crashes() {
  // A stack that has overflowed has no room for a handler.
  static std::array<char, 65536> spare_stack;
  stack_t spare{};
  spare.ss_sp = spare_stack.data();
  spare.ss_size = spare_stack.size();
  if (!is_sanitized()) {
    sigaltstack(&spare, nullptr);
  }
  struct sigaction action{};
  action.sa_handler = on_crash;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGQUIT}) {
    if (struct sigaction before{};
        sigaction(signal, nullptr, &before) == 0 && before.sa_handler == SIG_DFL) {
      sigaction(signal, &action, nullptr);
    }
  }
  record_stack(own->stack); // The unwinder sets itself up on first use, which a handler must not.
}

void ChildProcess::be_child(const std::function<void(Heartbeat &)> &work, int output,
                            pid_t parent) {
  own = &*shared_;
  first_process = own->running_process = getpid();
  reset_signals();
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  const rlimit no_core_files{};
  setrlimit(RLIMIT_CORE, &no_core_files);
#ifdef __GLIBC__
  mallopt(M_ARENA_MAX, 1); // Each further arena would take 64 MB of address space.
#endif
  const auto guarded = [](const auto &action) {
    try {
      action();
    } catch (const std::exception &error) {
      std::string_view(error.what()).copy(own->error.data(), own->error.size() - 1);
      leave();
    } catch (...) {
      std::terminate(); // Unwinding further would go on with the parent's work.
    }
  };
  guarded([&] {
    // MEMORY-3 is about an ordinary build. A sanitizer's frames are many times larger.
    start_thread(std::size_t{is_sanitized() ? 128U : 8U} << 20, [&] {
      note_running_thread();
      catch_crashes();
      guarded([&] { work(own->heartbeat); });
      leave();
    });
  });
  while (getppid() == parent) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  for (const pid_t descendant : descendants_of(getpid())) {
    kill(descendant, SIGKILL);
  }
  kill(0, SIGKILL);
  _exit(1);
}

void ChildProcess::leave() {
  std::ignore = std::fflush(stdout);
  if (getpid() == first_process) {
    own->returned = true;
    // Some may have left the process group. A shell goes before its command, or it would report it.
    if (waitpid(-1, nullptr, WNOHANG) >= 0) {
      for (const pid_t descendant : descendants_of(getpid())) {
        kill(descendant, SIGKILL);
      }
    }
  } else {
    own->running_process = first_process;
  }
  std::ignore = std::raise(SIGKILL); // A faulty port may not survive being shut down.
  _exit(0);
}

void ChildProcess::note_modules() {
  if (is_child()) {
    own->module_count = list_modules(own->modules);
  }
}

void ChildProcess::note_running_thread() {
  running_thread.store(pthread_self(), std::memory_order_relaxed);
}

void ChildProcess::in_a_copy(const std::function<void()> &work) {
  own->running_process = 0;
  const pid_t copy = fork();
  if (copy < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  }
  if (copy == 0) {
    own->running_process = getpid();
    work();
    leave();
  }
  int status = 0;
  waitpid(copy, &status, 0);
  if (own->running_process == first_process && own->error[0] != '\0') {
    leave();
  }
  if (own->running_process != first_process) {
    if (WIFSIGNALED(status)) {
      std::ignore = std::raise(WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
  }
}

} // namespace assoc::kit
