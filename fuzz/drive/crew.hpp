#pragma once

#include "port.hpp"
#include "trace.hpp"
#include "transcript.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <random>
#include <span>
#include <thread>
#include <vector>

namespace assoc {

/// Threads that make lists of calls side by side, and record the order in which things happened.
/// They outlive each race, because races of logic take many rounds to show.
///
/// Left to chance, a gap a few instructions wide is hit a few times in a million rounds. So in some
/// rounds one thread is stopped at a random instruction of one call, while the others run on.
class Crew {
public:
  explicit Crew(Port &port) : port_(port) {}
  Crew(const Crew &) = delete;
  Crew &operator=(const Crew &) = delete;
  ~Crew();

  /// Call events for one thread to make in the next race.
  std::vector<Event> &plan(std::size_t thread) { return members_[thread].plan; }
  /// Runs and clears the first `threads` plans. Gives all events, in the order of a shared clock.
  std::span<const Event> race(std::size_t threads);

  /// Records a callback, and gives true, if the calling thread is in a race.
  bool record(Callback callback, std::uint64_t subject);

private:
  struct Timed {
    std::uint32_t time;
    Event event;
  };
  struct alignas(64) Member {
    std::vector<Event> plan;
    std::vector<Timed> log;
    std::minstd_rand random;
    std::size_t meeting =
        SIZE_MAX; // The call in which it stops, or before which it waits for that.
    std::atomic<std::uint64_t> started{0};
    std::atomic<std::uint64_t> finished{0};
    std::thread thread;
  };

  void choose_a_meeting();
  void serve(Member &member);
  void perform(Member &member);
  void make_call(Member &member, Event event, bool stops);
  void log(Member &member, const Event &event);

  static thread_local Member *racing;

  Port &port_;
  std::array<Member, limits::threads> members_;
  std::vector<Event> merged_;
  std::uint64_t races_ = 0;
  std::size_t threads_ = 0;
  const Member *stopper_ = nullptr;
  alignas(64) std::atomic<std::size_t> ready_{0};
  std::atomic<std::size_t> done_{0};
  std::atomic<bool> stopped_{false};
  alignas(64) std::atomic<std::uint32_t> clock_{0};
};

} // namespace assoc
