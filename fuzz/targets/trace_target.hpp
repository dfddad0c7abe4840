// What the targets whose input is a trace share. Inputs are text, so a crash file can be replayed
// with `assoc replay` as it is.
#pragma once

#include "rig.hpp"
#include "trace.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace assoc::kit {

inline std::string_view as_text(const std::uint8_t *data, std::size_t size) {
  return {reinterpret_cast<const char *>(data), size};
}

/// Nothing if the text is no trace, or would run too long.
std::optional<Trace> parse_input(std::string_view text);

/// Gives the size written, or 0 if the trace does not fit.
std::size_t write_input(const Trace &trace, std::span<std::uint8_t> out);

/// Aborts with a report if the port breaks a rule. A sanitizer's report prints the trace too.
void check_or_abort(std::string_view port, const Trace &trace, std::size_t rounds);

} // namespace assoc::kit
