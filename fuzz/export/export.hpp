#pragma once

#include "trace.hpp"

#include <span>

namespace assoc::kit {

/// Prints a stand-alone program that runs the trace, and fails at the first step that is not legal.
/// Throws InputError if the trace cannot be put that way.
void print_objc_program(const Trace &trace);

/// Prints the traces, parsed. docs/porting.md has the format.
void print_traces_json(std::span<const Trace> traces);

} // namespace assoc::kit
