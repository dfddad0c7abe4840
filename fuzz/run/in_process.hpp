#pragma once

#include "driver.hpp"
#include "port.hpp"
#include "shared_memory.hpp"
#include "threads.hpp"
#include "trace.hpp"
#include "transcript.hpp"
#include "verdict.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

namespace assoc::kit {

/// A transcript that survives the child that writes it.
class SharedTranscript {
public:
  explicit SharedTranscript(std::size_t events = 1 << 17) : events_(events) {
    std::construct_at(&*transcript_, events_.items());
  }
  Transcript &operator*() const { return *transcript_; }
  Transcript *operator->() const { return &*transcript_; }

private:
  SharedMemory<Event> events_;
  SharedMemory<Transcript> transcript_;
};

/// The ways in which a trace with threads is run, in this order, until it fails.
struct RaceEffort {
  /// Each schedule with one preemption, in a copy of a port that has run nothing. Only then does a
  /// table that never shrinks grow again. It implies `warm` for threads with many calls.
  bool fresh = false;
  bool warm = false;        // The same, on one port.
  std::uint32_t random = 0; // Schedules with several preemptions.
  std::uint32_t free = 0;   // Runs with no control, if there are processors for that.
  std::uint64_t seed = 0;

  /// For a user's trace, and for one that has failed before.
  static RaceEffort thorough() { return {true, true, 2'000, 2'000}; }
};

/// What has been run of traces with threads. Plain data, for shared memory.
struct RaceCounts {
  std::uint64_t schedules = 0;
  std::uint64_t calls = 0;
  std::uint64_t overlapping = 0; // Those in which one thread ran while another was inside a call.
  RaceEffort latest;             // Has only the way that was in use last.
};

/// A port in this process, with a driver on it.
class InProcessRunner {
public:
  InProcessRunner(std::unique_ptr<Port> port, Transcript &transcript, DriverOptions options = {});

  /// Runs the trace as often as it calls for, and judges the first run that does not pass or else
  /// the last. With no effort, its threads take one turn each.
  Verdict check(const Trace &trace, const Scope &scope, const RaceEffort &effort = {});
  /// The same, where another process will judge the transcript.
  void run(const Trace &trace, const Scope &scope, const RaceEffort &effort);
  /// Has the port forget the last trace.
  void reset_port();
  /// The same, and ends the transcript with a leak if a sanitizer then finds one.
  void finish();

  Driver &driver() { return *driver_; }
  [[nodiscard]] Capabilities capabilities() const { return port_->capabilities(); }

  RaceCounts *counts = &own_counts_;
  /// Which to keep a race on. The system's own choice keeps clear of other programs.
  std::size_t processor = current_processor();

private:
  class ScheduleSearch;
  class LeakCheck;

  Verdict check_races(const Trace &trace, const Scope &scope, const RaceEffort &effort);
  void measure_churn(const Trace &trace);
  void renew_driver(std::uint32_t churn_divisor = 1);

  std::unique_ptr<Port> port_;
  Transcript &transcript_;
  DriverOptions options_;
  std::optional<Driver> driver_;
  RaceCounts own_counts_;
  bool port_has_threads_; // Its own, which a copy of this process would lack.
};

} // namespace assoc::kit
