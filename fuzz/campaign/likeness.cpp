#include "likeness.hpp"

#include "blame.hpp"

#include <algorithm>

namespace assoc::kit {
namespace {

using enum Rule;

RuleSet rare_rules_of(const Witness &witness) {
  RuleSet rare;
  witness.trigger.rules.for_each([&](Rule rule) {
    if (!is_everyday(rule)) {
      rare.add(rule);
    }
  });
  return rare;
}

/// The rule, and those that one mistake commonly breaks with it.
RuleSet kin_of(Rule rule) {
  static const std::array<RuleSet, 9> families{{{SET_5, SET_6, SET_7, SET_11},
                                                {REMOVE_2, REMOVE_3, DEALLOC_4, DEALLOC_7, SET_11},
                                                {DEALLOC_2, DEALLOC_3},
                                                {DEALLOC_5, DEALLOC_6},
                                                {WEAK_1, WEAK_2, WEAK_3, WEAK_4, WEAK_5, WEAK_6},
                                                {POOL_1, POOL_2, POOL_3, GET_3},
                                                {SET_3, SET_8, SET_10},
                                                {NOTICE_1, NOTICE_2},
                                                {SYSTEM_1, SYSTEM_2}}};
  RuleSet kin{rule};
  for (const RuleSet &family : families) {
    kin.add(family.has(rule) ? family : RuleSet{});
  }
  return kin;
}

bool is_race(const Witness &witness) { return !witness.trigger.racing.empty(); }

bool share_a_symptom(const Witness &old, const Witness &fresh) {
  return std::ranges::any_of(fresh.seen,
                             [&](const Sighting &each) { return old.shows(each.symptom); });
}

/// A fault in a hash table shows in every way, at sizes and addresses that differ with the trace.
bool is_of_a_table(const Witness &witness) {
  using enum Quantity;
  const std::optional<Threshold> &threshold = witness.trigger.threshold;
  return witness.varies() || witness.rule == KEY_4 || witness.rule == DEALLOC_8 ||
         (threshold &&
          std::ranges::count(std::array{keys, owners, erasures, objects}, threshold->quantity) > 0);
}

bool are_alike_races(const Witness &old, const Witness &fresh) {
  const auto is_weak = [](const Witness &witness) { return witness.trigger.rules.has(WEAK_1); };
  return is_weak(old) == is_weak(fresh) &&
         std::ranges::any_of(old.trigger.racing, [&](const OpSet &ops) {
           return std::ranges::any_of(fresh.trigger.racing, [&](const OpSet &others) {
             return std::ranges::find_first_of(ops, others) != ops.end();
           });
         });
}

/// What a dealloc can see in the middle of a call, another thread can see there too.
bool is_the_same_gap(const Witness &old, const Witness &race) {
  const auto is_any = [&](const RuleSet &rules) { return rules.has(old.rule); };
  const std::vector<Command> &commands = race.trace.commands;
  const bool replaces = std::ranges::find_if(commands, stores_value, &Command::op) <
                        std::ranges::find(commands, Op::thread, &Command::op);
  return race.stopped_call == Op::remove ? is_any({REMOVE_2, REMOVE_3})
                                         : race.stopped_call && stores_value(*race.stopped_call) &&
                                               replaces && is_any({SET_5, SET_6, SET_7, SET_8});
}

/// The old one has nothing rare about it, so its fault is in code that many calls go through.
bool reaches_everyday_fault(const Witness &old, const Witness &fresh) {
  const std::vector<PolicySet> &policies = old.trigger.policies;
  const bool is_same_policy = policies.size() == 1 && policies[0].count() == 1 &&
                              std::ranges::count(fresh.trigger.policies, policies[0]) > 0;
  const bool mixes_policies = policies.size() > 1 && fresh.trigger.policies.size() > 1;
  const bool takes_its_steps =
      !fresh.steps.shared_with(kin_of(old.rule)).empty() ||
      (!old.trigger.rules.empty() && fresh.steps.has_all(old.trigger.rules));
  return rare_rules_of(fresh).empty() || is_same_policy ||
         (takes_its_steps && (share_a_symptom(old, fresh) || mixes_policies));
}

bool are_surely_alike(const Witness &old, const Witness &fresh) {
  if (old.shows(Symptom::hang) || fresh.shows(Symptom::hang)) {
    return share_a_symptom(old, fresh);
  }
  return (old.crash_site != 0 && old.crash_site == fresh.crash_site) ||
         (old.rule == fresh.rule && (share_a_symptom(old, fresh) || !is_everyday(old.rule)));
}

bool are_alike(const Witness &old, const Witness &fresh) {
  if (old.shows(Symptom::hang) != fresh.shows(Symptom::hang) ||
      old.shows(Symptom::memory_leak) != fresh.shows(Symptom::memory_leak)) {
    return false;
  }
  if (is_race(old) || is_race(fresh)) {
    return is_race(old) ? is_race(fresh) && are_alike_races(old, fresh)
                        : is_the_same_gap(old, fresh) || rare_rules_of(fresh).has(old.rule);
  }
  if (is_of_a_table(old) && is_of_a_table(fresh)) {
    return true;
  }
  if (old.trigger.threshold && fresh.trigger.threshold) {
    return old.trigger.threshold->quantity == fresh.trigger.threshold->quantity;
  }
  const RuleSet rare = rare_rules_of(old);
  return !rare.shared_with(rare_rules_of(fresh)).empty() || kin_of(old.rule).has(fresh.rule) ||
         (rare.empty() ? reaches_everyday_fault(old, fresh)
                       : !kin_of(old.rule).shared_with(rare_rules_of(fresh)).empty());
}

} // namespace

// Only the first witness, or the first race, may attract a loose likeness. Otherwise each would
// lead on to the next.
Likeness likeness(const Finding &finding, const Witness &witness) {
  const std::vector<Witness> &all = finding.witnesses;
  if (std::ranges::any_of(all,
                          [&](const Witness &old) { return are_surely_alike(old, witness); })) {
    return Likeness::sure;
  }
  const auto is_its_kind = [&](const Witness &old) {
    return is_race(witness) ? is_race(old) : is_of_a_table(witness) && is_of_a_table(old);
  };
  const auto first_of_its_kind = std::ranges::find_if(all, is_its_kind);
  if (are_alike(all.front(), witness)) {
    return kin_of(all.front().rule).has(witness.rule) || is_race(witness) ? Likeness::close
                                                                          : Likeness::loose;
  }
  return first_of_its_kind != all.end() && are_alike(*first_of_its_kind, witness) ? Likeness::loose
                                                                                  : Likeness::none;
}

// A rule of a lower level comes first, since more programs rely on it.
bool is_plainer(const Witness &fresh, const Witness &lead) {
  const auto intricacy = [](const Witness &witness) {
    return std::tuple(witness.varies(), is_race(witness),
                      witness.trigger.threshold.value_or(Threshold{}).least,
                      info(witness.rule).level, !rare_rules_of(witness).empty(),
                      is_race(witness) ? witness.trace.commands.size() : 0);
  };
  return intricacy(fresh) < intricacy(lead) && (fresh.rule != lead.rule || lead.varies());
}

} // namespace assoc::kit
