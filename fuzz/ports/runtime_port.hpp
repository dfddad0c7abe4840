#pragma once

#include "port.hpp"

#include <memory>

namespace assoc::kit {

/// The object runtime. Its classes are global, so only the latest of these in a process works.
std::unique_ptr<Port> open_runtime_port();

} // namespace assoc::kit
