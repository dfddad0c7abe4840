#pragma once

#include "capability.hpp"
#include "random.hpp"
#include "trace.hpp"

#include <cstddef>
#include <cstdint>

namespace assoc::kit {

/// A trace that needs no more than `capabilities`, and has no threads and no expectations.
Trace generate(std::uint64_t seed, Capabilities capabilities);

/// Inserts a few commands, about the trace's own objects, before the one at `index`.
void insert_commands(Trace &trace, std::size_t index, Random &random, Capabilities capabilities);

/// A trace in which two or three threads race on a few owners.
Trace generate_race(std::uint64_t seed, Capabilities capabilities);

} // namespace assoc::kit
