#pragma once

#include "deaths.hpp"
#include "model.hpp"
#include "replay.hpp"

#include <cstddef>
#include <optional>
#include <vector>

namespace assoc::kit {

/// The first step at which a port left the model.
struct Departure {
  std::size_t position;
  std::optional<Event> allowed;
  std::vector<std::size_t> open;        // The calls and deallocs under way there.
  std::optional<std::size_t> last_race; // Where the latest race began, if there was one.
};

/// Puts the departure into the verdict, with its symptom and the rule that best explains it.
void blame(const Run &run, const model::Model &model, const Deaths &deaths,
           const Departure &departure, Verdict &verdict);

/// Whether most programs call on it, so that it says little about a fault.
bool is_everyday(Rule rule);

} // namespace assoc::kit
