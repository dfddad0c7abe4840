#pragma once

#include "trace.hpp"

namespace assoc::kit {

/// Checks what no single line shows: blocks, names, limits, and where threads may stand.
/// Gives the number of commands with every repeat written out. Throws InputError.
std::size_t validate(const Trace &trace);

} // namespace assoc::kit
