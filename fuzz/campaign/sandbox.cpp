#include "sandbox.hpp"

#include "input_error.hpp"
#include "port.hpp"
#include "subprocess.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

namespace assoc {
namespace {

constexpr Seconds time_to_start{5};
constexpr std::size_t flood_bytes = 1 << 20;
constexpr std::size_t kept_bytes = 4000;

/// Parents come before their children. Only Linux lists a process's children.
void add_descendants(pid_t process, std::vector<pid_t> &found) {
  std::ifstream list(fmt::format("/proc/{0}/task/{0}/children", process));
  for (pid_t child = 0; list >> child;) {
    found.push_back(child);
    add_descendants(child, found);
  }
}

/// Also those that left the process group. A shell goes before its command, or it would report it.
void kill_descendants(pid_t process) {
  std::vector<pid_t> found;
  add_descendants(process, found);
  for (const pid_t descendant : found) {
    kill(descendant, SIGKILL);
  }
}

/// Orphans below this process become its children, so that it can find and wait for them.
void adopt_orphans() {
#ifdef __linux__
  prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
}

} // namespace

Sandbox::Sandbox(Seconds patience, const std::function<void(Pulse &)> &work) : patience_(patience) {
  adopt_orphans();
  std::ignore = std::fflush(nullptr);
  std::array<int, 2> lifeline{};
  std::array<int, 2> output{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, lifeline.data()) != 0 || pipe(output.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  }
  for (const int descriptor : {lifeline[0], lifeline[1], output[0], output[1]}) {
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  }
  lifeline_ = lifeline[0];
  output_ = output[0];
  if (child_ = fork(); child_ < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  }
  setpgid(child_, child_); // On both sides, since either may run first.
  if (child_ == 0) {
    be_child(work, lifeline[1], output[1]);
  }
  close(lifeline[1]);
  close(output[1]);
  fcntl(output_, F_SETFL, O_NONBLOCK);
}

Sandbox::~Sandbox() {
  if (child_ != 0) {
    reap();
  }
  close(lifeline_);
  close(output_);
}

void Sandbox::be_child(const std::function<void(Pulse &)> &work, int lifeline, int output) {
  own = &*shared_;
  adopt_orphans();
  own->lifeline = lifeline;
  close(lifeline_);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  const rlimit no_core_files{};
  setrlimit(RLIMIT_CORE, &no_core_files);
  std::thread([lifeline] {
    for (char byte = 0; read(lifeline, &byte, 1) < 0 && errno == EINTR;) {
    }
    kill_descendants(getpid());
    kill(0, SIGKILL);
  }).detach();

  const auto fail = [](Stop stop, std::string_view detail) {
    own->stop = stop;
    detail.copy(own->detail.data(), own->detail.size() - 1);
  };
  try {
    work(own->pulse);
  } catch (const InputError &error) {
    own->bad_input = true;
    fail(Stop::none, error.what());
  } catch (const PortFault &fault) {
    fail(fault.stop, fault.what());
  } catch (...) {
    std::terminate(); // Unwinding further would go on with the parent's work.
  }
  leave();
}

void Sandbox::leave() {
  own->returned = true;
  for (;;) { // The parent ends this process, once it has found its descendants.
    shutdown(own->lifeline, SHUT_WR);
    pause();
  }
}

void Sandbox::wait_for_any(std::span<Sandbox *const> sandboxes) {
  std::vector<pollfd> descriptors;
  for (const Sandbox *sandbox : sandboxes) {
    descriptors.push_back({sandbox->lifeline_, POLLIN, 0});
    descriptors.push_back({sandbox->output_, POLLIN, 0});
  }
  poll(descriptors.data(), descriptors.size(), 10);
}

void Sandbox::read_output() {
  std::array<char, 65536> buffer; // NOLINT(*-member-init): filled by read.
  if (const ssize_t count = read(output_, buffer.data(), buffer.size()); count > 0) {
    bytes_in_silence_ += count;
    ending_.output.append(buffer.data(), count);
    ending_.output.erase(0, ending_.output.size() - std::min(ending_.output.size(), kept_bytes));
  }
}

int Sandbox::reap() {
  kill(child_, SIGSTOP); // Else it could take the death of its port for a crash.
  kill_descendants(child_);
  kill(-child_, SIGKILL);
  kill(child_, SIGKILL); // In case the port left the group.
  int status = 0;
  waitpid(child_, &status, 0);
  while (waitpid(-child_, nullptr, 0) > 0) {
  }
  child_ = 0;
  return status;
}

bool Sandbox::has_ended() {
  if (child_ == 0) {
    return true;
  }
  // Time in which this process did not run either, as when it is suspended, is not the port's.
  const auto now = Clock::now();
  silence_ += std::min<Seconds>(now - std::exchange(last_look_, now), Seconds{0.05});
  if (const std::uint64_t pulse = shared_->pulse.load();
      std::exchange(last_pulse_, pulse) != pulse) {
    silence_ = {};
    bytes_in_silence_ = 0;
  }
  read_output();

  siginfo_t ended{};
  waitid(P_PID, child_, &ended, WEXITED | WNOHANG | WNOWAIT);
  const Seconds limit = last_pulse_ == 0 ? std::max(patience_, time_to_start) : patience_;
  if (ended.si_pid == 0 && !shared_->returned && silence_ < limit &&
      bytes_in_silence_ < flood_bytes) {
    return false;
  }
  const int status = reap();
  read_output();
  if (shared_->bad_input) {
    throw InputError(fmt::format("{}\n{}", shared_->detail.data(), ending_.output));
  }
  const auto end_with = [&](Stop stop, std::string detail) {
    ending_.stop = stop;
    ending_.detail = std::move(detail);
  };
  if (shared_->returned) {
    end_with(shared_->stop, shared_->detail.data());
  } else if (ended.si_pid != 0) {
    const PortFault fault = fault_from_status(status);
    end_with(fault.stop, fault.what());
  } else if (bytes_in_silence_ >= flood_bytes) {
    end_with(Stop::flood, "the port wrote a megabyte of output without answering");
  } else {
    end_with(Stop::hang, "the port did not answer in time");
  }
  return true;
}

const Sandbox::Ending &Sandbox::wait() {
  while (!has_ended()) {
    wait_for_any(std::array{this});
  }
  return ending_;
}

} // namespace assoc
