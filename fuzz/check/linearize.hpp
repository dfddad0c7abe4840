#pragma once

#include "deaths.hpp"
#include "model.hpp"
#include "transcript.hpp"

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace assoc {

/// A call in a concurrent history. Times are positions in the transcript.
struct Interval {
  Call call;
  Reply reply = 0;
  std::size_t start = 0;
  std::size_t end = 0;
  std::size_t pool_popped = 0;    // When the caller's pool began to pop.
  std::vector<model::Key> keys{}; // What a list gave, sorted.
};

/// Each includes those before it.
enum class Demand : std::uint8_t { replies, held_values_live, got_values_live };
enum class Search : std::uint8_t { found, none, out_of_budget };

struct Linearization {
  Search result;
  std::size_t stuck_at; // If none: the end of the first call that the longest order could not take.
};

/// Looks for an order of one owner's calls, sorted by start, that keeps real time and that the
/// model follows. In `objects`, nothing may be able to die.
Linearization linearize(const model::Model &objects, std::span<const Interval> calls,
                        const Deaths &deaths, Demand demand);

} // namespace assoc
