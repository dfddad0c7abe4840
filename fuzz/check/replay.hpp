#pragma once

#include "trace.hpp"
#include "transcript.hpp"
#include "verdict.hpp"

#include <span>

namespace assoc::kit {

/// The events from one reset to the next, and how they ended.
struct Run {
  const Trace &trace;
  std::span<const Event> events;
  Stop stop;
  const Scope &scope;
  bool any_get_may_autorelease = false;
  bool keeps_uses = false; // Without the uses, a verdict names no broken rule.
};

/// Replays the run on the model, up to the first step that the model cannot follow.
Verdict replay(const Run &run);

} // namespace assoc::kit
