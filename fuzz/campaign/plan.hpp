// The series that the commands run. Each is a fixed amount of work.
#pragma once

#include "sweep.hpp"

#include <cstdint>
#include <vector>

namespace assoc::kit {

/// Those that need more than the capabilities are left out.
Series stored_series(std::string name, std::vector<Trace> traces, Capabilities capabilities,
                     const RaceEffort &effort);

Series random_series(std::uint64_t seed, Capabilities capabilities);
/// Values, scale and leaks, whatever the seed.
std::vector<Series> systematic_series(Capabilities capabilities);

/// The next three are empty for a port with no threads.
std::vector<Series> systematic_race_series(Capabilities capabilities);
Series random_race_series(std::uint64_t seed, Capabilities capabilities);
/// With no control of the schedule, for what only real parallelism shows.
Series free_race_series(std::uint64_t seed, Capabilities capabilities);

} // namespace assoc::kit
