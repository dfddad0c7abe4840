#pragma once

#include "port.hpp"

#include <memory>
#include <string>

namespace assoc::kit {

/// A port that is part of this program; one in each process.
std::unique_ptr<Port> open_linked_port(const assoc_port *(*open)(assoc_report));

/// Loads a port from a shared library; one in each process. Throws InputError if that fails.
std::unique_ptr<Port> open_library_port(const std::string &path);

} // namespace assoc::kit
