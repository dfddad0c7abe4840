#pragma once

#include "line_port.hpp"

#include <memory>
#include <string>

namespace assoc::kit {

/// Runs a shell command, and gives a channel to its standard input and output. Time-outs and
/// clean-up are left to whoever watches this process's group.
std::unique_ptr<Channel> start_subprocess(const std::string &command);

/// How a process ended, from its wait status.
PortFault fault_from_status(int status);

} // namespace assoc::kit
