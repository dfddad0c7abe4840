#pragma once

#include "experiments.hpp"
#include "finding.hpp"
#include "steer.hpp"

namespace assoc::kit {

/// A failure that shows in so many layouts does not depend on addresses.
inline constexpr std::uint32_t sure_layouts = 6;

/// Works out, by experiment, what a shrunk failure needs and how surely it shows.
Witness witness_for(const Trial &shrunk, Experiments &experiments, Steering &steering);

/// Runs a known witness again, and sets its status. Gives the trial if it now fails in another way.
std::optional<Trial> replay_witness(Witness &witness, const IsolatedRunner &runner,
                                    const Scope &scope);

} // namespace assoc::kit
