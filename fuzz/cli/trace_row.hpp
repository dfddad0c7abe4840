#pragma once

#include "campaign.hpp"
#include "port_setup.hpp"
#include "report.hpp"

namespace assoc::kit {

/// Runs one of the user's traces, and gives its verdict. The campaign says what is known, and
/// counts a pass. Throws InputError if the run goes past a limit.
Row row_for_trace(const PortSetup &setup, Campaign &campaign, const Trace &trace);

/// The trial of one of the user's traces. It throws likewise.
Trial run_users_trace(const PortSetup &setup, const Trace &trace);

} // namespace assoc::kit
