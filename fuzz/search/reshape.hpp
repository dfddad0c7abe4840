// Changes to a trace's blocks, after which it makes much the same calls.
#pragma once

#include "trace.hpp"

#include <cstddef>

namespace assoc::kit {

/// Takes away the thread blocks, so that those of a race run one after another.
void serialize_threads(Trace &trace, bool reversed);

/// Adds the rounds of the next repeat to those of the one at `index`, and drops the next.
void absorb_next_repeat(Trace &trace, std::size_t index);

/// Turns the first run of three or more calls that differ only in their keys into a repeat.
void roll_up(Trace &trace);

} // namespace assoc::kit
