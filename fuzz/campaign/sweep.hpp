#pragma once

#include "subject.hpp"
#include "trace.hpp"
#include "verdict.hpp"

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

namespace assoc {

/// Counts of traces that passed.
struct Tally {
  std::uint64_t traces = 0;
  std::uint64_t raced_calls = 0;
  std::array<std::uint64_t, static_cast<std::size_t>(Rule::none)> by_rule{};

  void add(const Verdict &passed);
  void add(const Tally &other);
};

/// A numbered series of traces, to be checked in bulk.
struct Sweep {
  /// It must give the same trace for a number each time.
  std::function<Trace(std::uint64_t nth)> trace_at;
  std::uint64_t next = 0;
  std::uint64_t end = UINT64_MAX;
  Seconds time_left = Seconds::max();
  std::size_t jobs = 1;
  std::size_t rounds = 1;
  bool patient = false; // Whether a port that seems to hang is given its whole time-out.

  /// Goes on, in `jobs` processes that each run many traces, up to the first trace that does not
  /// pass. Gives that, or nothing once the numbers or the time have run out. Progress is told of
  /// the number reached.
  std::optional<Trial> until_failure(const Subject &subject, const Scope &scope, Tally &tally,
                                     const std::function<void(std::uint64_t)> &progress);
};

} // namespace assoc
