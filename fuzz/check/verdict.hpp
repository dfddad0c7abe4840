#pragma once

#include "capability.hpp"
#include "rule.hpp"
#include "transcript.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace assoc {

/// What a port is held to.
struct Scope {
  /// Waives the rules above the level, and those that need what the port lacks.
  Scope(Level level, Capabilities port_capabilities) : capabilities(port_capabilities) {
    for (const RuleInfo &rule : all_rules()) {
      if (rule.level > level || !rule.needs.without(capabilities).empty()) {
        waived.add(rule.rule);
      }
    }
  }

  Capabilities capabilities;
  RuleSet waived;
};

struct Verdict {
  enum class Kind : std::uint8_t {
    pass,
    broken_rule,
    wrong_expectation, // The port did as the specification says, and the trace expects otherwise.
    excused,           // The port went its own way after the trace called on a waived rule.
    inconclusive,      // An expectation did not run, or a search ran out of budget.
    too_deep,
  };

  Kind kind = Kind::pass;
  Rule rule = Rule::none; // The one broken, or the one that excuses.
  Stop stop = Stop::none; // Set if the fault is that the run ended early.
  /// The event at fault. One past the last if the run ended early or left an object alive.
  std::size_t position = 0;
  /// What the model did there. Absent if no one event would have been right.
  std::optional<Event> allowed;
  RuleSet exercised;
  /// The commands that called on a waived rule.
  std::vector<std::uint32_t> outside_scope;

  [[nodiscard]] bool failed() const {
    return kind == Kind::broken_rule || kind == Kind::wrong_expectation;
  }
};

} // namespace assoc
