#include "witness.hpp"

#include "blame.hpp"

#include <algorithm>

namespace assoc::kit {
namespace {

using enum Rule;

constexpr std::size_t most_stores_to_vary = 6;

/// Nearly every trace follows these, mostly in order to see the fault and not to cause it.
const RuleSet &background() {
  static const RuleSet rules{OBJECT_1, POOL_1, SET_1, SET_2, SET_3, GET_1, GET_2, GET_4, DEALLOC_1};
  return rules;
}

/// The trace with another policy for one store. A copy that is its original changes nothing else.
Trace with_policy(Trace trace, std::uint32_t store, Policy number, bool copies_self) {
  Command &varied = trace.commands[store];
  varied.policy = number | (varied.policy & policy::system);
  for (Command &command : trace.commands) {
    if (copies_self && command.op == Op::make && command.object == trace.root_of(varied.value)) {
      command.copies = Copies::self;
    }
  }
  return trace;
}

/// The model's steps up to the failure, as it followed the port, and the everyday ones that were
/// left in that command. Those of a race depend on who wins it, so there they are the steps of the
/// model's own run.
Verdict steps_behind(const Trial &failed, Steering &steering) {
  if (failed.trace.has(Op::thread) || failed.trace.has(Op::churn)) {
    return steering.run_on_model(failed.trace);
  }
  Verdict steps = failed.verdict;
  const std::uint32_t command = sighting_in(failed).command - 1; // From 0 it wraps to no_command.
  for (const RuleUse &use : steering.run_on_model(failed.trace, true).uses) {
    if (use.command == command && background().has(use.rule)) {
      steps.exercised.add(use.rule);
    }
  }
  return steps;
}

/// Also leaves in `rules` only those that every failing variation follows.
std::vector<PolicySet> find_policies(const Witness &witness, Experiments &experiments,
                                     Steering &steering, RuleSet &rules) {
  const Trace &trace = witness.trace;
  const std::vector<std::uint32_t> stores = stores_under(trace, PolicySet().set());
  std::vector<PolicySet> needed;
  for (const std::uint32_t store :
       std::span(stores).first(stores.size() > most_stores_to_vary ? 0 : stores.size())) {
    PolicySet failing;
    for (std::size_t index = 0; index < policy_names.size(); ++index) {
      const Policy number = policy_names[index].number;
      const auto fails = [&](const Trace &varied) {
        const std::optional<Trial> trial = steering.capabilities().has_all(varied.needs())
                                               ? experiments.failure_of(varied)
                                               : std::nullopt;
        // Another policy may lead to another bug.
        const bool is_same = trial && witness.shows(trial->verdict.symptom) &&
                             (trial->verdict.rule == witness.rule || is_everyday(witness.rule));
        rules = is_same ? rules.shared_with(steps_behind(*trial, steering).exercised) : rules;
        return is_same;
      };
      failing[index] = number == policy::base(trace.commands[store].policy) ||
                       fails(with_policy(trace, store, number, false)) ||
                       (policy::copies(number) && fails(with_policy(trace, store, number, true))) ||
                       experiments.is_spent();
    }
    if (!failing.all() &&
        std::ranges::none_of(needed, [&](PolicySet each) { return (each & ~failing).none(); })) {
      std::erase_if(needed, [&](PolicySet each) { return (failing & ~each).none(); });
      needed.push_back(failing);
    }
  }
  return needed;
}

/// Nothing in a shrunk trace is spare, so a quantity that is unusually high there is needed. Where
/// several are, the most particular one is the likeliest cause.
std::optional<Threshold> find_threshold(const Trace &trace, const model::Peaks &peaks) {
  using enum Quantity;
  constexpr std::array<Threshold, 12> unusual{{{teardown_rounds, 3},
                                               {nested_deallocs, 4},
                                               {weak_slots, 3},
                                               {weak_targets, 3},
                                               {pool_depth, 4},
                                               {pool_entries, 3},
                                               {keys, 3},
                                               {owners, 3},
                                               {erasures, 5},
                                               {references, 5},
                                               {objects, 8},
                                               {calls, 40}}};
  std::uint32_t rounds = 0;
  for (const Command &command : trace.commands) {
    rounds = std::max(rounds, command.op == Op::repeat ? command.rounds : 0);
  }
  for (const auto &[quantity, least] : unusual) {
    if (const std::uint32_t peak = peaks[std::size_t(quantity)];
        peak >= std::max(least, rounds / 2)) {
      return Threshold{quantity, peak};
    }
  }
  return std::nullopt;
}

std::vector<OpSet> find_racing(const Trace &trace) {
  std::vector<OpSet> threads = racing_ops(trace);
  std::erase(threads, OpSet{});
  for (OpSet &ops : threads) {
    if (std::ranges::any_of(ops, stores_value)) { // A release then only lets a death show.
      ops.erase(Op::release);
    }
  }
  threads.resize(threads.size() < 2 ? 0 : 2);
  return threads;
}

/// The first place on the stack that is not in the C library.
std::uintptr_t crash_site(const Trial &trial) {
  const auto site = std::ranges::find_if_not(trial.ending.stack, [&](std::uintptr_t address) {
    return is_the_systems(trial.ending.modules, address);
  });
  return site == trial.ending.stack.end() ? 0 : *site;
}

std::optional<Op> stopped_call(const Trial &trial) {
  const std::span<const Event> events = trial.events();
  const auto stop = std::ranges::find(events, Event::Kind::preempted, &Event::kind);
  return stop == events.end() || stop->command >= trial.trace.commands.size()
             ? std::nullopt
             : std::optional(trial.trace.commands[stop->command].op);
}

void try_other_layouts(Witness &witness, Experiments &experiments) {
  const std::uint32_t tries = std::exchange(experiments.tries, 1);
  const std::uint32_t own = experiments.attempt.layout;
  for (std::uint32_t layout = 0; layout < sure_layouts && !experiments.is_spent(); ++layout) {
    experiments.attempt.layout = layout;
    if (const std::optional<Trial> trial = experiments.failure_of(witness.trace)) {
      witness.seen.insert(sighting_in(*trial));
    } else {
      witness.comes_and_goes = witness.comes_and_goes || !experiments.is_spent();
    }
  }
  witness.comes_and_goes =
      witness.comes_and_goes || tries > 1 || experiments.attempt.effort.free > 0;
  experiments.attempt.layout = own;
  experiments.tries = witness.comes_and_goes ? std::max(tries, 3U) : 1;
  witness.trace.tries = witness.comes_and_goes ? std::max(40U, 2 * own) : 1;
}

} // namespace

Witness witness_for(const Trial &shrunk, Experiments &experiments, Steering &steering) {
  Witness witness{.trace = shrunk.trace,
                  .rule = shrunk.verdict.rule,
                  .seen = {sighting_in(shrunk)},
                  .crash_site = crash_site(shrunk),
                  .stopped_call = stopped_call(shrunk),
                  .steps = shrunk.verdict.exercised};
  experiments.renew();
  try_other_layouts(witness, experiments);

  const Verdict steps = steps_behind(shrunk, steering);
  const bool is_leak = shrunk.trace.has(Op::churn);
  Trigger &trigger = witness.trigger;
  RuleSet rules = steps.exercised;
  if (!witness.comes_and_goes) { // Else a variation that passes proves nothing.
    trigger.policies = find_policies(witness, experiments, steering, rules);
  }
  trigger.racing = find_racing(shrunk.trace);
  trigger.threshold = is_leak ? std::nullopt : find_threshold(shrunk.trace, steps.peaks);
  rules.for_each([&](Rule rule) {
    // Which of the everyday rules a race follows depends on who wins it.
    const bool is_needed = trigger.racing.empty()
                               ? is_leak || rule == witness.rule || !background().has(rule)
                               : !is_everyday(rule) || rule == WEAK_1;
    if (is_needed && !info(rule).needs.has(Capability::threads)) {
      trigger.rules.add(rule);
    }
  });
  if (shrunk.trace.has(Op::reset) &&
      (trigger.rules.empty() || trigger.rules == RuleSet{OBJECT_1})) {
    trigger = {.threshold =
                   Threshold{Quantity::traces, steps.peaks[std::size_t(Quantity::traces)]}};
  }
  if (trigger.rules.empty() && trigger.racing.empty() && !trigger.threshold) {
    trigger.rules = rules;
    if (trigger.policies.empty() && !stores_under(shrunk.trace, PolicySet().set()).empty()) {
      trigger.policies.push_back(PolicySet().set());
    }
    if (rules.empty() && trigger.policies.empty()) { // No trace can be run.
      trigger.threshold = Threshold{Quantity::calls, 2};
    }
  }
  // Such a trace cannot be shrunk far, so most of what it does is by the way.
  if (witness.comes_and_goes && trigger.racing.empty() && rules.has(witness.rule)) {
    trigger = {.rules = {witness.rule}};
  }
  return witness;
}

std::optional<Trial> replay_witness(Witness &witness, const IsolatedRunner &runner,
                                    const Scope &scope) {
  using Status = Witness::Status;
  if (!scope.capabilities.has_all(witness.trace.needs())) {
    return std::nullopt;
  }
  std::optional<Trial> other;
  for (std::uint32_t layout = 0; layout < sure_layouts; ++layout) {
    // Only the first sign of a change needs the whole time-out.
    const bool is_quick = witness.shows(Symptom::hang) || witness.comes_and_goes || other;
    Trial trial = runner.run(witness.trace, scope, {.layout = layout, .is_quick = is_quick});
    if (trial.verdict.kind == Verdict::Kind::excused) {
      return std::nullopt;
    }
    if (!breaks_a_rule(trial)) {
      continue;
    }
    if (witness.seen.contains(sighting_in(trial))) {
      witness.status = Status::same;
      return std::nullopt;
    }
    other = other ? std::move(other) : std::move(trial);
  }
  // What such a fault does may vary as much as whether it shows.
  if (witness.comes_and_goes) {
    return std::nullopt;
  }
  witness.status = other ? Status::differs : Status::passes;
  return other;
}

} // namespace assoc::kit
