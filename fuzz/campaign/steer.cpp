#include "steer.hpp"

#include "blame.hpp"
#include "edit.hpp"
#include "isolated.hpp"
#include "judge.hpp"
#include "validate.hpp"

#include <algorithm>

namespace assoc::kit {
namespace {

using Indices = std::vector<std::uint32_t>;

Indices commands_that_follow(const RuleSet &rules, const Verdict &on_model) {
  Indices commands;
  for (const RuleUse &use : on_model.uses) {
    if (rules.has(use.rule)) {
      commands.push_back(use.command);
    }
  }
  std::ranges::sort(commands);
  commands.erase(std::unique(commands.begin(), commands.end()), commands.end());
  return commands;
}

/// Those without which the trigger is not met. A rare rule is the likeliest to be the fault itself,
/// and otherwise as little goes as will do.
Indices commands_behind(const Trigger &trigger, const Trace &trace, const Verdict &on_model) {
  if (!trigger.racing.empty()) {
    return trigger.racing_commands(trace);
  }
  std::vector<std::pair<bool, Indices>> choices;
  trigger.rules.for_each([&](Rule rule) {
    choices.emplace_back(is_everyday(rule), commands_that_follow({rule}, on_model));
  });
  for (const PolicySet policies : trigger.policies) {
    choices.emplace_back(true, stores_under(trace, policies));
  }
  const auto best = std::ranges::min_element(choices, {}, [](const auto &choice) {
    return std::pair(choice.first, choice.second.size());
  });
  return best == choices.end() ? Indices{} : best->second;
}

/// Halves the longest repeats or, if there are none, drops the end of the trace.
void make_smaller(Trace &trace, std::uint32_t least) {
  std::uint32_t longest = 0;
  for (const Command &command : trace.commands) {
    longest = std::max(longest, command.op == Op::repeat ? command.rounds : 0);
  }
  if (longest > 1) {
    for (Command &command : trace.commands) {
      const std::uint32_t most = std::max(1U, std::min(least - 1, longest / 2));
      command.rounds = command.op == Op::repeat ? std::min(command.rounds, most) : command.rounds;
    }
    return;
  }
  Indices end;
  for (std::size_t index = trace.commands.size() * 3 / 4; index < trace.commands.size(); ++index) {
    end.push_back(static_cast<std::uint32_t>(index));
  }
  drop_commands(trace, end);
}

} // namespace

Steering::Steering(const Scope &scope) : scope_(scope), port_(scope.capabilities), driver_(port_) {
  driver_.race_control().mode = RaceControl::Mode::serial;
  // No trace that a port can run calls on a rule that needs what the port lacks.
  scope.excusing().for_each([&](Rule rule) {
    if (scope.capabilities.has_all(info(rule).needs) && !info(rule).by_tests) {
      avoided_rules_.add(rule);
    }
  });
}

void Steering::avoid(std::span<const Finding> findings, bool (*is_wanted)(const Witness &)) {
  for (const Finding &finding : findings) {
    for (const Witness &witness : finding.witnesses) {
      if (witness.is_in_force() && (is_wanted == nullptr || is_wanted(witness))) {
        avoid(witness.trigger);
      }
    }
  }
}

Verdict Steering::run_on_model(const Trace &trace, bool keeps_uses) {
  const auto is_long_churn = [](const Command &each) {
    return each.op == Op::churn && each.rounds > 2;
  };
  if (const auto churn = std::ranges::find_if(trace.commands, is_long_churn);
      churn != trace.commands.end()) {
    const auto index = static_cast<std::uint32_t>(churn - trace.commands.begin());
    Trace brief = trace;
    brief.commands[index].rounds = 2; // Those call on all that many would.
    Verdict verdict = run_on_model(brief, keeps_uses);
    verdict.exercised.add(Rule::MEMORY_1);
    verdict.uses.push_back({Rule::MEMORY_1, nil, nil, index});
    return verdict;
  }
  // Which rules a hook calls on may depend on the order of releases, and most ports use one of two.
  bool had_a_choice = false;
  port_.choose = [&](const std::vector<Id> &batch) {
    had_a_choice = had_a_choice || batch.size() > 1;
    return batch.size() - 1;
  };
  Verdict verdict = run_once(trace, keeps_uses);
  if (had_a_choice && trace.has(Op::on)) {
    port_.choose = [](const std::vector<Id> &) { return 0; };
    const Verdict other = run_once(trace, keeps_uses);
    verdict.exercised.add(other.exercised);
    verdict.uses.insert(verdict.uses.end(), other.uses.begin(), other.uses.end());
    std::ranges::transform(verdict.peaks, other.peaks, verdict.peaks.begin(), std::ranges::max);
  }
  port_.choose = nullptr;
  return verdict;
}

Verdict Steering::run_once(const Trace &trace, bool keeps_uses) {
  for (std::size_t room =
           trace.has(Op::repeat) && !trace.has(Op::churn) ? events_for(validate(trace)) : 0;
       ;) {
    std::vector<Event> many(room > usual_.size() ? room : 0);
    Transcript transcript(many.empty() ? usual_ : many);
    driver_.run(trace, transcript);
    if (transcript.stopped() != Stop::out_of_room) {
      return judge(trace, transcript, scope_, keeps_uses);
    }
    room = 2 * transcript.count();
  }
}

bool Steering::has_strayed(const Trace &trace, const Verdict &on_port) const {
  return !on_port.exercised.shared_with(avoided_rules_).empty() ||
         std::ranges::any_of(triggers_,
                             [&](const Trigger &each) { return each.is_met_by(trace, on_port); });
}

bool Steering::meets_a_trigger(const Trace &trace) {
  const Verdict on_model = triggers_.empty() ? Verdict{} : run_on_model(trace);
  return std::ranges::any_of(triggers_,
                             [&](const Trigger &each) { return each.is_met_by(trace, on_model); });
}

/// A few rounds of a repeat call on the same rules as thousands. If they do not, the port's run
/// is seen to have strayed.
Verdict Steering::preview(const Trace &trace) {
  constexpr std::uint32_t enough_rounds = 16;
  const bool size_matters =
      avoided_rules_.has(Rule::MEMORY_3) || std::ranges::any_of(triggers_, [](const Trigger &each) {
        return each.threshold || each.rules.has(Rule::MEMORY_3);
      });
  if (size_matters || !trace.has(Op::repeat)) {
    return run_on_model(trace, !trace.has(Op::repeat));
  }
  Trace brief = trace;
  for (Command &command : brief.commands) {
    command.rounds =
        command.op == Op::repeat ? std::min(command.rounds, enough_rounds) : command.rounds;
  }
  return run_on_model(brief, true);
}

bool Steering::apply(Trace &trace) {
  const bool is_race = trace.has(Op::thread);
  const auto applies = [&](const Trigger &each) { return is_race || each.racing.empty(); };
  if (avoided_rules_.empty() && std::ranges::none_of(triggers_, applies)) {
    return false;
  }
  for (bool changed = false;; changed = true) {
    Verdict on_model = preview(trace);
    std::vector<const Trigger *> met;
    for (const Trigger &trigger : triggers_) {
      if (trigger.is_met_by(trace, on_model)) {
        met.push_back(&trigger);
      }
    }
    if (trace.commands.empty() ||
        (met.empty() && on_model.exercised.shared_with(avoided_rules_).empty())) {
      return changed;
    }
    const std::vector<Command> before = trace.commands;
    drop_expectations(trace); // They rest on every command before them.
    const auto by_size =
        std::ranges::find_if(met, [](auto *each) { return each->threshold.has_value(); });
    if (by_size != met.end()) {
      make_smaller(trace, (*by_size)->threshold.value_or(Threshold{}).least);
    } else if (trace.commands.size() == before.size()) {
      on_model = on_model.uses.empty() ? run_on_model(trace, true) : std::move(on_model);
      Indices unwanted = commands_that_follow(avoided_rules_, on_model);
      for (const Trigger *trigger : met) {
        std::ranges::copy(commands_behind(*trigger, trace, on_model), std::back_inserter(unwanted));
      }
      drop_commands(trace, unwanted);
    }
    if (trace.commands == before) {
      trace.commands.clear();
    }
  }
}

} // namespace assoc::kit
