#pragma once

#include <chrono>

namespace assoc::kit {

using Seconds = std::chrono::duration<double>;
using Clock = std::chrono::steady_clock;

} // namespace assoc::kit
