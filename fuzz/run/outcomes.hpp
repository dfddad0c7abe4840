#pragma once

#include "trace.hpp"
#include "transcript.hpp"

#include <functional>
#include <span>

namespace assoc::kit {

/// Visits each transcript that the model can give for a trace, found by trying each order of
/// releases. Throws InputError if the trace has threads, or is past the limits for this.
void for_each_outcome(const Trace &trace, const std::function<void(std::span<const Event>)> &visit);

} // namespace assoc::kit
