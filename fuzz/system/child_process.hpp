#pragma once

#include "clock.hpp"
#include "shared_memory.hpp"
#include "stack_trace.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <sys/types.h>

namespace assoc::kit {

/// How a child tells its parent that the port is getting somewhere.
struct Heartbeat {
  std::atomic<std::uint64_t> beats{0};
  std::atomic<bool> is_in_port{true}; // Our own code may take as long as it needs.

  void beat() { beats.store(beats.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed); }
};

/// Work that runs in a child process, where a port can crash, hang or flood without harm. The child
/// and all that it starts are killed when it ends, when this is destroyed, or when the parent dies.
/// The child needs no descriptor, since a port may close any.
class ChildProcess {
public:
  struct Ending {
    enum class Cause : std::uint8_t { returned, died, silent, deadlocked, flooded };
    Cause cause = Cause::returned;
    int status = 0;     // If it died, from waitpid.
    std::string output; // All that it wrote, or the two ends of that.
    std::vector<std::uintptr_t> stack;
    std::vector<Module> modules;
  };

  /// The work gets a stack of 8 MB, and may be silent for `timeout`. Time in which it was kept off
  /// the processors does not count, and it has longer for its first beat.
  ChildProcess(Seconds timeout, const std::function<void(Heartbeat &)> &work);
  ChildProcess(const ChildProcess &) = delete;
  ChildProcess &operator=(const ChildProcess &) = delete;
  ~ChildProcess();

  /// Waits a moment, or until one of them has news. Throws Interrupted.
  static void wait_for_any(std::span<ChildProcess *const> children);
  /// Does not block. If the work threw, throws a std::runtime_error with the same message.
  bool has_ended();
  const Ending &wait();
  /// Its descendants' too.
  [[nodiscard]] Seconds processor_time() const;

  /// Whether the port has answered lately.
  [[nodiscard]] bool is_getting_somewhere() const { return silence_ < Seconds{0.1}; }

  // The rest are for the child, and do nothing in another process.
  [[nodiscard]] static bool is_child() { return own != nullptr; }
  /// Ends the work, as if it had returned.
  [[noreturn]] static void leave();
  /// Call this once the port is loaded.
  static void note_modules();
  /// The calling thread is the one whose stack explains a hang.
  static void note_running_thread();
  /// Does the work in a copy of this process, which then ends. If the copy dies, so does this.
  static void in_a_copy(const std::function<void()> &work);

private:
  struct Shared {
    Heartbeat heartbeat;
    std::atomic<bool> returned;
    std::atomic<pid_t> running_process;
    std::atomic<bool> has_stack;
    std::size_t stack_size;
    std::array<std::uintptr_t, 64> stack;
    std::array<char, 1000> error;
    std::size_t module_count;
    std::array<Module, 128> modules;
  };

  [[noreturn]] void be_child(const std::function<void(Heartbeat &)> &work, int output,
                             pid_t parent);
  static void catch_crashes();
  static void on_crash(int signal);
  void measure_silence();
  void ask_for_stack();
  bool read_output();
  int reap();

  static inline Shared *own = nullptr;

  SharedMemory<Shared> shared_;
  Seconds timeout_;
  pid_t child_ = 0;
  int output_ = -1;
  std::uint64_t last_beat_ = 0;
  Clock::time_point last_look_ = Clock::now();
  std::optional<Seconds> last_processor_time_;
  Seconds silence_{};
  int deadlocked_looks_ = 0;
  std::size_t bytes_in_silence_ = 0;
  Ending ending_;
};

} // namespace assoc::kit
