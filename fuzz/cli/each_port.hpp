#pragma once

#include "options.hpp"
#include "report.hpp"
#include "target.hpp"

#include <functional>
#include <vector>

namespace assoc {

/// The ports that the options name; `dense` if they name none.
std::vector<PortSource> chosen_ports(const Options &options);

/// Has `fill` make a report for each port that starts, and prints and writes them all.
ExitStatus report_on_each_port(const Options &options, bool every_row,
                               const std::function<void(const Target &, Report &)> &fill);

} // namespace assoc
