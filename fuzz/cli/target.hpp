#pragma once

#include "known_failures.hpp"
#include "options.hpp"
#include "report.hpp"
#include "subject.hpp"
#include "verdict.hpp"

#include <functional>
#include <string>

namespace assoc {

/// One port, and what the options hold it to.
struct Target {
  Target(const Options &options, PortSource source);

  /// The scope with the known failures waived too.
  [[nodiscard]] Scope steered_scope() const;
  /// A shell command that replays a file on this port.
  [[nodiscard]] std::string replay_command(const std::string &file) const;
  /// Why a rule is outside the scope, or nothing if it is not.
  [[nodiscard]] std::string why_waived(Rule rule) const;

  Level level;
  KnownFailures known;
  Subject subject;
  Scope scope;
};

/// The ports that the options name; `dense` if they name none.
std::vector<PortSource> chosen_ports(const Options &options);

/// Has `fill` make a report for each port that starts, and prints and writes them all.
ExitStatus report_on_each_port(const Options &options, bool every_row,
                               const std::function<void(const Target &, Report &)> &fill);

} // namespace assoc
