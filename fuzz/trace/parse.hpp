#pragma once

#include "input_error.hpp"
#include "trace.hpp"

#include <string_view>

namespace assoc {

/// Throws InputError, naming `file` and the line.
Trace parse_trace(std::string_view file, std::string_view text);

} // namespace assoc
