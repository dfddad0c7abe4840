#pragma once

#include "options.hpp"
#include "port_setup.hpp"
#include "report.hpp"

#include <functional>
#include <span>

namespace assoc::kit {

/// Given the port, the user's traces, and a report with no rows. It may throw Interrupted.
using FillReport = std::function<void(const PortSetup &, std::span<const Trace>, Report &)>;

/// Has `fill` make a report for each port that starts, and prints and writes them all.
ExitStatus report_on_each_port(const Options &options, const FillReport &fill);

} // namespace assoc::kit
