#pragma once

#include "isolated.hpp"
#include "known_failures.hpp"
#include "options.hpp"
#include "verdict.hpp"

#include <string>
#include <vector>

namespace assoc::kit {

/// The ports that the options name; `dense` if they name none.
std::vector<PortSource> chosen_ports(const Options &options);

/// One port, and what the options hold it to.
struct PortSetup {
  PortSetup(const Options &options, PortSource source);

  /// A shell command that replays a file on this port.
  [[nodiscard]] std::string replay_command(const std::string &file) const;
  /// Why the level or the capabilities leave a rule out, or nothing if they do not.
  [[nodiscard]] std::string why_left_out(Rule rule) const;

  const Options &options;
  KnownFailures known;
  IsolatedRunner runner;
  Scope scope;
};

} // namespace assoc::kit
