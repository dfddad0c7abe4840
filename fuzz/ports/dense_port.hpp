#pragma once

#include "port.hpp"

#include <memory>

namespace assoc::kit {

/// The store, on a PlainHost.
std::unique_ptr<Port> open_dense_port();

} // namespace assoc::kit
