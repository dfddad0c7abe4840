#pragma once

#include "known_failures.hpp"
#include "options.hpp"
#include "subject.hpp"
#include "verdict.hpp"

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

} // namespace assoc
