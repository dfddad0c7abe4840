#pragma once

#include "trace.hpp"

#include <functional>

namespace assoc::kit {

/// A simpler trace that still `fails`, and from which no command can be dropped.
/// The search ends early once `is_spent`.
Trace shrink(
    Trace trace, const std::function<bool(const Trace &)> &fails,
    const std::function<bool()> &is_spent = [] { return false; });

} // namespace assoc::kit
