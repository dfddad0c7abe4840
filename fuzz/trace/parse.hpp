#pragma once

#include "input_error.hpp"
#include "trace.hpp"

#include <string_view>

namespace assoc::kit {

/// Throws InputError, naming `file` and the line.
Trace parse_trace(std::string_view file, std::string_view text, std::uint32_t first_line = 1);

} // namespace assoc::kit
