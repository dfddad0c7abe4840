// The ids of SPEC.md's rules. The build extracts them, so that each is written once.
#pragma once

#include <cstdint>

namespace assoc::model {

enum class Rule : std::uint8_t {
#define RULE(symbol, ...) symbol,
#include "rules.inc"
#undef RULE
  none,
};

} // namespace assoc::model
