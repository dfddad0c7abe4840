// The known-failures file, in format 2, which includes format 1. docs/checking.md describes it.
#pragma once

#include "finding.hpp"

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace assoc::kit {

struct KnownFailures {
  std::string text;
  std::map<Rule, std::string> waived; // With the reasons.
  std::vector<Finding> findings;
  std::optional<Capabilities> capabilities;
  std::uint32_t capabilities_line = 0;

  [[nodiscard]] Scope scope_for(Level level, Capabilities port_capabilities) const {
    Scope scope(level, port_capabilities);
    for (const auto &[rule, reason] : waived) {
      scope.waived.add(rule);
    }
    return scope;
  }
};

/// Throws InputError, naming `file` and the line.
KnownFailures parse_known_failures(std::string_view file, std::string text);

/// The old text, less the witnesses that no longer fail as they did, and with the new ones. Every
/// other line stays byte for byte. `findings` begins with the old ones.
std::string updated_known_failures(const KnownFailures &old, std::span<const Finding> findings,
                                   Capabilities capabilities);

} // namespace assoc::kit
