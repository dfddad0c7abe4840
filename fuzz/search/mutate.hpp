#pragma once

#include "capability.hpp"
#include "random.hpp"
#include "trace.hpp"

namespace assoc::kit {

/// Makes one small change that leaves the trace well formed, if perhaps past a limit.
void mutate(Trace &trace, Random &random, Capabilities capabilities);

} // namespace assoc::kit
