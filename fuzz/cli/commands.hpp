#pragma once

#include "options.hpp"
#include "report.hpp"

namespace assoc::kit {

ExitStatus check(const Options &options);
ExitStatus fuzz(const Options &options);
ExitStatus stress(const Options &options);
ExitStatus explore(const Options &options);

ExitStatus replay(const Options &options);
ExitStatus shrink_file(const Options &options);

ExitStatus list_ports(const Options &options);
ExitStatus list_outcomes(const Options &options);
ExitStatus export_traces(const Options &options);

} // namespace assoc::kit
