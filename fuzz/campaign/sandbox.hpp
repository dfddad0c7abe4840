#pragma once

#include "clock.hpp"
#include "shared_memory.hpp"
#include "transcript.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include <sys/types.h>

namespace assoc {

using Pulse = std::atomic<std::uint64_t>;

/// Work that runs in a child process, where a port can crash, hang or flood without harm. The child
/// and all that it starts are killed when it ends, when this is destroyed, or when the parent dies.
class Sandbox {
public:
  struct Ending {
    Stop stop = Stop::none; // None if the work returned.
    std::string detail;
    std::string output; // The last of what the child wrote.
  };

  /// The work must raise its pulse at least once in each `patience`; the first time may take
  /// longer.
  Sandbox(Seconds patience, const std::function<void(Pulse &)> &work);
  Sandbox(const Sandbox &) = delete;
  Sandbox &operator=(const Sandbox &) = delete;
  ~Sandbox();

  /// Waits a moment, or until one of them has news.
  static void wait_for_any(std::span<Sandbox *const> sandboxes);
  /// In the child: ends the work, as if it had returned.
  [[noreturn]] static void leave();

  /// Does not block. Throws InputError if the work did.
  bool has_ended();
  const Ending &wait();

private:
  struct Shared {
    Pulse pulse;
    int lifeline; // The child's end.
    std::atomic<bool> returned;
    bool bad_input;
    Stop stop;
    std::array<char, 1000> detail;
  };

  [[noreturn]] void be_child(const std::function<void(Pulse &)> &work, int lifeline, int output);
  void read_output();
  int reap();

  static inline Shared *own = nullptr;

  SharedMemory<Shared> shared_;
  Seconds patience_;
  pid_t child_ = 0;
  int lifeline_ = -1; // Each side sees the end of the file when the other dies.
  int output_ = -1;
  std::uint64_t last_pulse_ = 0;
  Clock::time_point last_look_ = Clock::now();
  Seconds silence_{};
  std::size_t bytes_in_silence_ = 0;
  Ending ending_;
};

} // namespace assoc
