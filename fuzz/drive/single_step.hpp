#pragma once

#include <functional>

namespace assoc {

/// Runs `body`, and after that many of its instructions runs `interruption` from a signal handler.
/// If the body ends first, or the machine cannot count instructions, that comes afterwards.
void run_interrupted(unsigned instructions, const std::function<void()> &body,
                     const std::function<void()> &interruption);

} // namespace assoc
