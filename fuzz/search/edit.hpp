// Changes to a trace that leave it well formed.
#pragma once

#include "trace.hpp"

#include <cstdint>
#include <span>

namespace assoc {

/// Drops the commands at these indices, with their blocks, and then any that use a name which no
/// `new` introduces. Indices past the end, and those of closing braces, are ignored.
void drop_commands(Trace &trace, std::span<const std::uint32_t> indices);

/// Names the objects and keys that have no names by their roles: o for owners, v for values.
void name_by_role(Trace &trace);

} // namespace assoc
