#pragma once

#include "trace.hpp"
#include "transcript.hpp"
#include "verdict.hpp"

namespace assoc::kit {

/// Passes a transcript if, and only if, the model can give it. Keeping the uses of rules is slow,
/// and is needed only after a failure or to steer a trace.
Verdict judge(const Trace &trace, const Transcript &transcript, const Scope &scope,
              bool keeps_uses = false);

} // namespace assoc::kit
