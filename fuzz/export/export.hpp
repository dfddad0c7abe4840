#pragma once

#include "trace.hpp"

#include <span>
#include <string>

namespace assoc {

/// A stand-alone program that runs the trace, and fails at the first step that is not legal.
/// Throws InputError if the trace cannot be put that way.
std::string objc_program(const Trace &trace);

/// The traces, parsed. docs/porting.md has the format.
std::string traces_json(std::span<const Trace> traces);

} // namespace assoc
