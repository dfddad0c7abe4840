// The part of ChildProcess that runs in the parent.
#include "child_process.hpp"

#include "process_info.hpp"
#include "surroundings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <thread>
#include <tuple>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

namespace assoc::kit {
namespace {

constexpr Seconds time_to_start{5};
constexpr std::size_t flood_bytes = 1 << 20;
constexpr std::size_t kept_bytes = 4 << 20;

/// Orphans below this process become its children, so that it can find and wait for them.
void adopt_orphans() {
#ifdef __linux__
  prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
}

} // namespace

ChildProcess::ChildProcess(Seconds timeout, const std::function<void(Heartbeat &)> &work)
    : timeout_(timeout) {
  adopt_orphans();
  std::construct_at(&shared_->heartbeat);
  std::ignore = std::fflush(nullptr);
  std::array<int, 2> output{};
  const pid_t parent = getpid();
  if (pipe(output.data()) != 0 || (child_ = fork()) < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  }
  setpgid(child_, child_); // On both sides, since either may run first.
  for (const int descriptor : output) {
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  }
  if (child_ == 0) {
    adopt_orphans();
    be_child(work, output[1], parent);
  }
  close(output[1]);
  output_ = output[0];
  fcntl(output_, F_SETFL, O_NONBLOCK);
}

ChildProcess::~ChildProcess() {
  if (child_ != 0) {
    reap();
  }
  if (output_ >= 0) {
    close(output_);
  }
}

void ChildProcess::wait_for_any(std::span<ChildProcess *const> children) {
  check_for_interruption();
  std::vector<pollfd> descriptors;
  for (const ChildProcess *child : children) {
    descriptors.push_back({child->output_, POLLIN, 0});
  }
  // A child whose output has closed is mostly about to end.
  if (std::ranges::count(descriptors, -1, &pollfd::fd) > 0) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  } else {
    poll(descriptors.data(), descriptors.size(), 4);
  }
}

bool ChildProcess::read_output() {
  std::array<char, 65536> buffer; // NOLINT(*-member-init): filled by read.
  const ssize_t count = output_ < 0 ? -1 : read(output_, buffer.data(), buffer.size());
  if (count == 0) {
    close(std::exchange(output_, -1));
  } else if (count > 0) {
    bytes_in_silence_ += count;
    ending_.output.append(buffer.data(), count);
    if (ending_.output.size() > kept_bytes) {
      ending_.output.replace(kept_bytes / 4, kept_bytes / 2, "\n[some output is left out]\n");
    }
  }
  return count > 0;
}

int ChildProcess::reap() {
  if (!shared_->returned) {
    kill(child_, SIGSTOP); // Else it could take the death of its port for a crash.
    for (const pid_t descendant : descendants_of(child_)) {
      kill(descendant, SIGKILL);
    }
  }
  kill(-child_, SIGKILL);
  kill(child_, SIGKILL); // In case the port left the group.
  int status = 0;
  waitpid(child_, &status, 0);
  while (waitpid(-child_, nullptr, 0) > 0) {
  }
  child_ = 0;
  return status;
}

Seconds ChildProcess::processor_time() const { return activity_of(child_).processor_time; }

void ChildProcess::measure_silence() {
  const auto now = Clock::now();
  const std::uint64_t beat = shared_->heartbeat.beats.load();
  if (std::exchange(last_beat_, beat) != beat || !shared_->heartbeat.is_in_port) {
    last_look_ = now;
    silence_ = {};
    last_processor_time_.reset();
    deadlocked_looks_ = 0;
    bytes_in_silence_ = 0;
  } else if (now - last_look_ > std::chrono::milliseconds(3)) {
    // Time in which this process did not run either, as when it is suspended, is not the port's.
    const Seconds passed = std::min<Seconds>(now - std::exchange(last_look_, now), Seconds{0.05});
    const Activity activity = activity_of(child_);
    const Seconds used =
        activity.processor_time - last_processor_time_.value_or(activity.processor_time);
    last_processor_time_ = activity.processor_time;
    silence_ += activity.can_run ? std::clamp(used, passed / 50, passed) : passed;
    // Threads are looked at one by one, so a single look could be wrong.
    deadlocked_looks_ = activity.is_deadlocked && used < Seconds{2e-4} ? deadlocked_looks_ + 1 : 0;
  }
}

void ChildProcess::ask_for_stack() {
  const std::vector<pid_t> descendants = descendants_of(child_); // Once it dies, they are lost.
  const pid_t running = shared_->running_process;
  kill(running != 0 ? running : child_, SIGQUIT);
  for (int looks = 0; looks < 500 && !shared_->has_stack; ++looks) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  for (const pid_t descendant : descendants) {
    kill(descendant, SIGKILL);
  }
}

bool ChildProcess::has_ended() {
  using Cause = Ending::Cause;
  if (child_ == 0) {
    return true;
  }
  read_output();
  siginfo_t ended{};
  waitid(P_PID, child_, &ended, WEXITED | WNOHANG | WNOWAIT);
  if (ended.si_pid != 0) {
    ending_.cause = shared_->returned ? Cause::returned : Cause::died;
  } else if (measure_silence(); bytes_in_silence_ >= flood_bytes) {
    ending_.cause = Cause::flooded;
  } else if (!shared_->returned &&
             (deadlocked_looks_ >= 3 ||
              silence_ >= (last_beat_ == 0 ? std::max(timeout_, time_to_start) : timeout_))) {
    ending_.cause = deadlocked_looks_ >= 3 ? Cause::deadlocked : Cause::silent;
    ask_for_stack();
  } else {
    return false;
  }
  ending_.status = reap();
  for (int reads = 0; reads < 64 && read_output(); ++reads) {
  }
  if (shared_->error[0] != '\0') {
    throw std::runtime_error(fmt::format("{}\n{:.2000}", shared_->error.data(), ending_.output));
  }
  ending_.stack.assign(shared_->stack.begin(),
                       shared_->stack.begin() + (shared_->has_stack ? shared_->stack_size : 0));
  ending_.modules.assign(shared_->modules.begin(),
                         shared_->modules.begin() + shared_->module_count);
  return true;
}

const ChildProcess::Ending &ChildProcess::wait() {
  while (!has_ended()) {
    wait_for_any(std::array{this});
  }
  return ending_;
}

} // namespace assoc::kit
