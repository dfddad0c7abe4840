#pragma once

#include "trace.hpp"
#include "transcript.hpp"
#include "verdict.hpp"

namespace assoc {

/// Judges the transcript of a trace with threads: each owner's calls must be linearizable on the
/// model, and no object may die too soon or never.
Verdict judge_history(const Trace &trace, const Transcript &transcript, const Scope &scope);

} // namespace assoc
