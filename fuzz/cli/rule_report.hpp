#pragma once

#include "campaign.hpp"
#include "options.hpp"
#include "report.hpp"
#include "target.hpp"

namespace assoc {

/// Which rules a command tries to check.
enum class Reach : std::uint8_t { all, one_thread, threads };

/// Adds a row for each rule, and saves each new failure. Only a campaign with Reach::all looks for
/// the known failures, so only it can find that one has gone.
void report_rules(const Options &options, const Target &target, Campaign &campaign, Reach reach,
                  Report &report);

} // namespace assoc
