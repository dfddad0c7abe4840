#pragma once

#include "model.hpp"
#include "rule.hpp"
#include "transcript.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace assoc::kit {

/// What a port is held to.
struct Scope {
  /// Waives the rules above the level, and those that need what the port lacks.
  Scope(Level level, Capabilities port_capabilities) : capabilities(port_capabilities) {
    for (const RuleInfo &rule : all_rules()) {
      if (rule.level > level || !capabilities.has_all(rule.needs)) {
        waived.add(rule.rule);
      }
    }
  }

  /// The waived rules after which a port may do anything. The model can follow a port that
  /// autoreleases at every get, or that has no pools, so those two excuse nothing else.
  [[nodiscard]] RuleSet excusing() const {
    RuleSet rules = waived;
    rules.remove(Rule::GET_4);
    if (!capabilities.has(Capability::pools)) {
      rules.remove(Rule::GET_3);
    }
    return rules;
  }

  Capabilities capabilities;
  RuleSet waived;
};

/// A step of the model, the rule that it followed, and the command that led to it.
struct RuleUse {
  Rule rule;
  Id owner;
  Id value;
  std::uint32_t command;
};

/// What the port did at the first step where it left the model.
enum class Symptom : std::uint8_t {
  none,
  wrong_reply,
  early_death,
  late_death,
  wrong_event,
  memory_leak,
  race,
  crash,
  hang,
  garbage
};
inline constexpr Vocabulary<Symptom, 9> symptom_words{{{{Symptom::wrong_reply, "wrong-reply"},
                                                        {Symptom::early_death, "early-death"},
                                                        {Symptom::late_death, "late-death"},
                                                        {Symptom::wrong_event, "wrong-event"},
                                                        {Symptom::memory_leak, "memory-leak"},
                                                        {Symptom::race, "race"},
                                                        {Symptom::crash, "crash"},
                                                        {Symptom::hang, "hang"},
                                                        {Symptom::garbage, "garbage"}}}};

struct Verdict {
  enum class Kind : std::uint8_t {
    pass,
    broken_rule,
    wrong_expectation, // The port did as the specification says, and the trace expects otherwise.
    excused,           // The port went its own way after the trace called on a waived rule.
    inconclusive,      // An expectation did not run, or a search ran out of budget.
    unfinished,        // The run ended at a limit of the kit's, which `stop` names.
  };

  Kind kind = Kind::pass;
  Rule rule = Rule::none; // The one broken, or the one that excuses.
  Symptom symptom = Symptom::none;
  Stop stop = Stop::none; // Set if the fault is that the run ended early.
  /// Whether one thread ran while another was inside a call.
  bool overlapped = false;
  /// The event at fault. One past the last if the run ended early or left an object alive.
  std::size_t position = 0;
  /// What the model did there. Absent if no one event would have been right.
  std::optional<Event> allowed;
  RuleSet exercised;
  model::Peaks peaks{};
  /// Kept only after a failure, or on request.
  std::vector<RuleUse> uses;

  [[nodiscard]] bool failed() const {
    return kind == Kind::broken_rule || kind == Kind::wrong_expectation;
  }
  [[nodiscard]] bool left_the_model() const {
    return kind == Kind::broken_rule || kind == Kind::excused;
  }
};

} // namespace assoc::kit
