#pragma once

#include "model.hpp"
#include "replay.hpp"

#include <cstddef>
#include <span>

namespace assoc::kit {

/// If the event at `position` shows an expectation to be wrong or not run, says so in the verdict.
/// The first wrong one stands, and outranks any that did not run.
void judge_expectation(const Run &run, const model::Model &model, std::size_t position,
                       Verdict &verdict);

/// The reply that the Event::Kind::expected at `position` is about. For a list, the count of keys.
Reply reply_before(std::span<const Event> events, std::size_t position);

} // namespace assoc::kit
