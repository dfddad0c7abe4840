// Starting, waking, placing and watching threads.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include <pthread.h>

namespace assoc::kit {

/// A thread with a stack of a known size, whatever the limits that the process inherited.
pthread_t start_thread(std::size_t stack_bytes, std::function<void()> work);

/// A number that one thread can sleep on, even in a signal handler. It orders no other memory as
/// far as ThreadSanitizer can tell, so it hides no race from that.
class Doorbell {
public:
  [[nodiscard]] std::uint32_t rings() const { return rings_.load(std::memory_order_relaxed); }
  void ring();
  /// Returns once `rings()` is not `heard` or the time is up, or perhaps sooner.
  void wait(std::uint32_t heard, std::optional<std::chrono::microseconds> limit = {});

private:
  std::atomic<std::uint32_t> rings_{0};
};

/// Those that this process may use.
std::size_t processor_count();
/// The place, among those, of the one that the calling thread is on.
std::size_t current_processor();
/// Keeps the calling thread on one of them or, with nothing, lets it use them all.
void keep_to_processor(std::optional<std::size_t> nth);
/// Has the calling thread's timed waits end promptly.
void sharpen_timers();

/// Has `handler` called when any code yields the processor. If it gives true, that is all that
/// happens. A real yield on a busy machine would cost a whole time slice.
void on_yield(bool (*handler)());

/// Lets one thread tell whether another is getting anywhere.
class ThreadProbe {
public:
  static ThreadProbe of_this_thread();
  [[nodiscard]] bool is_asleep() const;
  [[nodiscard]] std::chrono::nanoseconds processor_time() const;

private:
  [[maybe_unused]] long id_ = 0;
  [[maybe_unused]] clockid_t clock_{};
};

} // namespace assoc::kit
