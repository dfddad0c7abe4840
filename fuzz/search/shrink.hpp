#pragma once

#include "trace.hpp"

#include <functional>

namespace assoc {

/// A simpler trace that still `fails`, and from which no command can be dropped.
Trace shrink(Trace trace, const std::function<bool(const Trace &)> &fails);

} // namespace assoc
