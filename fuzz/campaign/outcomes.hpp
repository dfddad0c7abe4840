#pragma once

#include "trace.hpp"
#include "transcript.hpp"

#include <vector>

namespace assoc {

/// Every transcript that the model can give for a trace, found by trying each order of releases.
/// Throws InputError if the trace has threads, or more than `most_runs` orders.
std::vector<std::vector<Event>> legal_outcomes(const Trace &trace, std::size_t most_runs = 100'000);

} // namespace assoc
