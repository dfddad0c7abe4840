#pragma once

#include "campaign.hpp"
#include "finding_log.hpp"
#include "port_setup.hpp"
#include "report.hpp"

namespace assoc::kit {

/// Which rules a command tries to check.
enum class Reach : std::uint8_t { all, one_thread, threads };

/// Adds a row for each rule, and notes on what the search left out.
void report_rules(const PortSetup &setup, const Campaign &campaign, const FindingLog &log,
                  Reach reach, Report &report);

Effort effort_in(const Tally &tally);

} // namespace assoc::kit
