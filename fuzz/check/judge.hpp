#pragma once

#include "trace.hpp"
#include "transcript.hpp"
#include "verdict.hpp"

namespace assoc {

/// Passes a transcript if, and only if, some legal order of releases gives it.
Verdict judge(const Trace &trace, const Transcript &transcript, const Scope &scope);

} // namespace assoc
