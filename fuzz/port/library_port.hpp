#pragma once

#include "port.hpp"

#include <memory>
#include <string>

namespace assoc {

/// Loads a port from a shared library; one in each process. Throws InputError if that fails.
std::unique_ptr<Port> open_library_port(const std::string &path);

} // namespace assoc
