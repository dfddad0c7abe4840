#pragma once

#include "isolated.hpp"
#include "steer.hpp"

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace assoc::kit {

/// Numbered traces, to be checked in bulk.
struct Series {
  std::string name; // Such as "fuzzing with seed 7".
  /// It must give the same trace for a number each time.
  std::function<Trace(std::uint64_t nth)> trace_at;
  std::uint64_t size = 0;
  /// How many share a process. That does not depend on the number of jobs, so nor does a verdict.
  std::uint64_t batch = 1;
  std::size_t events = 1 << 17; // Room for the longest.
  RaceEffort effort{};
  std::size_t jobs = 1;
  Seconds time = Seconds::max();
  /// Processor time after which a batch is given up, since the port is too slow at that size.
  std::optional<Seconds> most_for_a_batch{};
  bool has_long_pauses = false; // As when a huge table grows.
  /// If not, a trace runs whole, and fails only if it does so before it meets a trigger.
  bool is_steered = true;
};

/// What has been run. Plain data, for shared memory.
struct Tally {
  std::uint64_t traces = 0;   // Those that passed.
  std::uint64_t steered = 0;  // Those that had a part taken out first.
  std::uint64_t too_slow = 0; // Those that were given up.
  std::uint64_t racing_calls = 0;
  std::uint64_t schedules = 0;
  std::uint64_t overlapping = 0;
  std::uint64_t slowdown = 0;      // The most by which churn has made the port slower,
  std::uint64_t slowest_churn = 0; // and that trace's number.
  /// For a thread rule, only traces in which calls overlapped count.
  std::array<std::uint64_t, rule_count> by_rule{};

  void add(const Trace &trace, const Verdict &passed, const RaceCounts &races);
  void add(const Tally &other);
};

/// Goes through a series, in processes that each run a batch.
class Sweep {
public:
  Sweep(const Series &series, const IsolatedRunner &runner, const Scope &scope, Steering &steering);

  /// Gives the next trace that does not pass, or nothing once the numbers or the time have run
  /// out. Progress is told of the number reached.
  std::optional<Trial> until_failure(Tally &tally,
                                     const std::function<void(std::uint64_t)> &progress);

  /// As it would be run now.
  [[nodiscard]] Trace trace_at(std::uint64_t nth) const;

  std::uint64_t next = 0;        // After a failure, that of the trace that failed.
  bool is_quick = false;         // As in Attempt.
  std::uint64_t batch_start = 0; // The first trace that its process ran.

private:
  struct Shared;
  struct Batch;

  void run_batch(const Batch &batch, Heartbeat &heartbeat) const;
  [[nodiscard]] bool is_too_slow(const Batch &batch) const;
  std::optional<Trial> settle(Batch &batch, Tally &tally);

  const Series &series_;
  const IsolatedRunner &runner_;
  const Scope &scope_;
  Steering &steering_;
  Seconds time_left_;
};

} // namespace assoc::kit
