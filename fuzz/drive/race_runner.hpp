#pragma once

#include "child_process.hpp"
#include "port.hpp"
#include "threads.hpp"
#include "trace.hpp"
#include "transcript.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <random>
#include <vector>

namespace assoc::kit {

/// A place at which a thread can be preempted.
struct StopPoint {
  std::uint32_t call = 0;         // Of its calls, from 0.
  std::uint32_t passes = 0;       // How often the call has been past this place before.
  std::uintptr_t instruction = 0; // With 0, the places are the call's start and its callbacks.
};

/// Where a thread that ran first could have been preempted. Plain data, for shared memory.
struct StopLog {
  std::size_t size;
  std::array<StopPoint, 40'000> points;
};

/// How the races of the next run go.
struct RaceControl {
  enum class Mode : std::uint8_t {
    serial, // One after another, on the caller's thread.
    turns,  // One at a time, on one processor.
    timer,  // The same, but preempted after random times.
    free,   // All at once.
  };
  struct PlannedTurn {
    std::uint32_t thread; // As in Turn.
    std::optional<StopPoint> stop{};
  };

  Mode mode = Mode::turns;
  std::vector<PlannedTurn> turns;
  StopLog *log = nullptr; // If set, it is filled in for the thread of the first turn.
  bool stops_at_instructions = false;
  std::size_t processor = 0;
};

/// Threads that make lists of calls side by side, and record what happens as it happens. The
/// caller's thread decides which of them runs.
///
/// A mistake about which is blocked only gives another schedule. Each transcript is a true history,
/// so no verdict rests on timing.
class RaceRunner {
public:
  explicit RaceRunner(Port &port) : port_(port) {}
  RaceRunner(const RaceRunner &) = delete;
  RaceRunner &operator=(const RaceRunner &) = delete;
  ~RaceRunner();

  /// Call events for one thread to make in the next race.
  std::vector<Event> &plan(std::size_t thread) { return racers_[thread].plan; }
  /// Runs and clears the first `count` plans. `first` is the number that turns give the first.
  void race(std::uint32_t first, std::size_t count, Transcript &transcript, Heartbeat &heartbeat);

  // For a port's callbacks.
  [[nodiscard]] static bool is_racing() { return current != nullptr; }
  /// Records an event of the call that this thread is making, and may preempt it.
  static void record(Event::Kind kind, const Call &call, std::int64_t number = 0);
  /// The same, for a callback that the transcript leaves out.
  static void record_nothing() { current->runner->pass_place(*current); }
  /// Returns once every other thread has ended, or is waiting too.
  static void wait_for_the_others();

  RaceControl control;

private:
  struct alignas(64) Racer {
    RaceRunner *runner = nullptr;
    std::optional<pthread_t> thread;
    ThreadProbe probe;
    std::atomic<bool> has_probe{false};
    std::vector<Event> plan;
    std::minstd_rand random;
    Doorbell bell;
    std::atomic<std::uint64_t> started{0}; // The numbers of its latest races.
    std::atomic<std::uint64_t> finished{0};
    std::atomic<bool> may_run{false};
    std::atomic<bool> is_waiting{false};
    bool has_run = false;
    bool is_pinned = false;
    bool is_logged = false;
    std::optional<StopPoint> stop;
    std::uint32_t call = 0;
    std::uint32_t places = 0; // Those passed in this call: its start and callbacks.
    std::uint32_t steps = 0;
  };

  // On a racing thread.
  void serve(Racer &racer);
  void perform(Racer &racer);
  void make_call(Racer &racer);
  void pass_place(Racer &racer) const;
  void add(Racer &racer, Event::Kind kind, const Call &call, std::int64_t number);
  static void stop_here(std::uintptr_t place);
  static bool give_up_turn();
  static void wait_for_turn();

  // On the caller's thread.
  void start(Racer &racer);
  void take_turns(std::uint32_t first);
  void run_freely();
  void give_turn(Racer &racer) const;
  void watch(Racer &racer, std::optional<std::chrono::microseconds> time_slice = {});
  static void park(Racer &racer);
  [[nodiscard]] bool has_finished(const Racer &racer) const;
  [[nodiscard]] bool can_go_on(const Racer &racer) const;
  [[nodiscard]] std::span<Racer> racers() { return std::span(racers_).first(count_); }

  static thread_local Racer *current;

  Port &port_;
  std::array<Racer, limits::threads> racers_;
  std::size_t count_ = 0;
  std::uint64_t races_ = 0;
  Transcript *transcript_ = nullptr;
  Heartbeat *heartbeat_ = nullptr;
  std::minstd_rand random_;
  bool is_pinned_ = false;
  Doorbell bell_;
  alignas(64) std::atomic<std::size_t> ready_{0};
};

} // namespace assoc::kit
