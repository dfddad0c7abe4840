// What the system can say about processes. Where it cannot, each function gives its least answer.
#pragma once

#include "clock.hpp"

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include <sys/types.h>

namespace assoc::kit {

std::filesystem::path this_program();

/// Parents come before their children.
std::vector<pid_t> descendants_of(pid_t process);

/// What a process and its descendants are doing.
struct Activity {
  Seconds processor_time{};
  bool can_run = false;       // Some thread is running, or waits only for a processor.
  bool is_deadlocked = false; // Every thread waits, with no time limit, for one of the others.
};
/// The process's first thread is taken to be ours, and is left out.
Activity activity_of(pid_t process);

std::size_t thread_count(pid_t process);
bool is_being_debugged();

/// The bytes that this process has from malloc.
std::optional<std::size_t> heap_in_use();
/// The private pages that the processes have touched, in bytes.
std::optional<std::size_t> resident_memory(const std::vector<pid_t> &processes);

Seconds processor_time_of(pid_t process);

} // namespace assoc::kit
