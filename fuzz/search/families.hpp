// The traces that every check runs, whatever its seed. Each is given as text, and none needs more
// than the capabilities.
#pragma once

#include "capability.hpp"
#include "random.hpp"
#include "trace.hpp"

#include <string>
#include <vector>

namespace assoc::kit {

using TraceTexts = std::vector<std::string>;

/// Keys and policies that differ in one bit, and each call made twice.
TraceTexts value_traces(Capabilities capabilities);

/// Each quantity at each size where a table may grow or a page may fill, smallest first.
TraceTexts scale_traces(Capabilities capabilities);
/// Each quantity past what 16 bits can count, where that makes sense.
TraceTexts large_traces(Capabilities capabilities);
/// Those of `scale_traces` that take few commands at one small size, and any one at any size.
TraceTexts scale_traces_at(std::uint32_t size, Capabilities capabilities);
Trace random_scale_trace(Random &random, Capabilities capabilities);

/// Loops after which a port should have all its memory back.
TraceTexts leak_traces(Capabilities capabilities);

/// Each pair of calls that may race.
TraceTexts race_pair_traces(Capabilities capabilities);
/// Races in which a thread may hold a reference for a moment, and which may need two preemptions.
TraceTexts race_lifetime_traces(Capabilities capabilities);
/// Races that need a fresh process: a table of objects grows, or something is made on first use.
TraceTexts race_growth_traces(Capabilities capabilities);

/// Leaves out the texts that need more than the capabilities.
TraceTexts keep_possible(TraceTexts texts, Capabilities capabilities);
/// The texts of the pattern, for each policy in turn where it has `$P`.
void add_expanded(TraceTexts &texts, std::string_view pattern,
                  std::string_view policies = "retain");

} // namespace assoc::kit
