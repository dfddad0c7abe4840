#include "process_info.hpp"

#include "sanitizers.hpp"

#include <fmt/format.h>

#include <array>
#include <ctime>
#include <fstream>
#include <string>

#include <unistd.h>
#ifdef __linux__
#include <malloc.h>
#include <sys/syscall.h>
#elif defined(__APPLE__)
#include <mach-o/dyld.h>
#include <malloc/malloc.h>
#elif defined(__FreeBSD__)
#include <sys/sysctl.h>
#endif

namespace assoc::kit {
namespace {

namespace fs = std::filesystem;

/// Their folders under /proc.
std::vector<fs::path> threads_of(pid_t process) {
  std::vector<fs::path> threads;
  std::error_code ended;
  for (fs::directory_iterator each(fmt::format("/proc/{}/task", process), ended);
       !ended && each != fs::directory_iterator(); each.increment(ended)) {
    threads.push_back(each->path());
  }
  return threads;
}

/// The number that follows a label in one of /proc's tables.
std::optional<std::size_t> number_after(const std::string &label, const std::string &file) {
  std::ifstream table(file);
  for (std::string word; table >> word;) {
    if (std::size_t number = 0; word == label && table >> number) {
      return number;
    }
  }
  return std::nullopt;
}

bool can_run(const fs::path &thread) {
  std::string line;
  std::getline(std::ifstream(thread / "stat"), line);
  const std::size_t name_end = line.rfind(") ");
  return name_end != std::string::npos && line.find_first_of("RD", name_end) == name_end + 2;
}

enum class Wait : std::uint8_t { other, on_a_lock, on_a_child };

Wait wait_of([[maybe_unused]] const fs::path &thread, [[maybe_unused]] bool reads_a_child) {
#ifdef SYS_futex
  constexpr unsigned long private_flag = 128;
  std::ifstream file(thread / "syscall");
  long call = -1;
  std::array<unsigned long, 4> arguments{};
  file >> call >> std::hex >> arguments[0] >> arguments[1] >> arguments[2] >> arguments[3];
  if (call == SYS_futex && (arguments[1] & private_flag) != 0 && arguments[3] == 0) {
    return Wait::on_a_lock;
  }
  if (call == SYS_wait4 || (call == SYS_read && reads_a_child)) {
    return Wait::on_a_child;
  }
#endif
  return Wait::other;
}

} // namespace

namespace {

fs::path find_this_program() {
  std::array<char, 4096> path{};
#ifdef __APPLE__
  auto size = static_cast<std::uint32_t>(path.size());
  _NSGetExecutablePath(path.data(), &size);
#elif defined(__FreeBSD__)
  std::array<int, 4> name{CTL_KERN, KERN_PROC, KERN_PROC_PATHNAME, -1};
  std::size_t size = path.size();
  sysctl(name.data(), name.size(), path.data(), &size, nullptr, 0);
#else
  path = {"/proc/self/exe"};
#endif
  return fs::canonical(path.data());
}

} // namespace

fs::path this_program() {
  static const fs::path program = find_this_program(); // A build may replace the file meanwhile.
  return program;
}

std::vector<pid_t> descendants_of(pid_t process) {
  std::vector<pid_t> found{process};
  for (std::size_t index = 0; index < found.size(); ++index) {
    for (const fs::path &thread : threads_of(found[index])) {
      std::ifstream list(thread / "children");
      for (pid_t child = 0; list >> child;) {
        found.push_back(child);
      }
    }
  }
  found.erase(found.begin());
  return found;
}

Seconds processor_time_of([[maybe_unused]] pid_t process) {
  timespec time{};
#ifndef __APPLE__
  if (clockid_t clock{}; clock_getcpuclockid(process, &clock) == 0) {
    clock_gettime(clock, &time);
  }
#endif
  return Seconds(double(time.tv_sec) + (double(time.tv_nsec) * 1e-9));
}

Activity activity_of(pid_t process) {
  std::vector<pid_t> family = descendants_of(process);
  family.push_back(process);
  Activity activity;
  bool all_wait = true;
  for (const pid_t member : family) {
    activity.processor_time += processor_time_of(member);
    for (const fs::path &thread : threads_of(member)) {
      if (thread.filename() != std::to_string(process)) {
        const Wait wait = wait_of(thread, member == process && family.size() > 1);
        activity.can_run = activity.can_run || can_run(thread);
        activity.is_deadlocked = activity.is_deadlocked || wait == Wait::on_a_lock;
        all_wait = all_wait && wait != Wait::other;
      }
    }
  }
  activity.is_deadlocked = activity.is_deadlocked && all_wait && !activity.can_run;
  return activity;
}

std::size_t thread_count(pid_t process) { return threads_of(process).size(); }

bool is_being_debugged() {
  return number_after("TracerPid:", "/proc/self/status").value_or(0) != 0;
}

std::optional<std::size_t> heap_in_use() {
  if (is_sanitized()) {
    return sanitizer_heap_in_use();
  }
#ifdef __GLIBC__
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
#elif defined(__APPLE__)
  return mstats().bytes_used;
#else
  return std::nullopt;
#endif
}

std::optional<std::size_t> resident_memory(const std::vector<pid_t> &processes) {
  std::optional<std::size_t> total;
  for (const pid_t process : processes) {
    if (const auto kilobytes =
            number_after("Anonymous:", fmt::format("/proc/{}/smaps_rollup", process))) {
      total = total.value_or(0) + (1024 * *kilobytes);
    }
  }
  return total;
}

} // namespace assoc::kit
