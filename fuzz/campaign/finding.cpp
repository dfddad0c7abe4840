#include "finding.hpp"

#include "blame.hpp"

#include <algorithm>

namespace assoc::kit {
namespace {

RuleSet rare_rules_of(const Witness &witness) {
  RuleSet rare;
  witness.trigger.rules.for_each([&](Rule rule) {
    if (!is_everyday(rule)) {
      rare.add(rule);
    }
  });
  return rare;
}

/// Whether one mistake commonly breaks both.
bool are_kin(Rule left, Rule right) {
  using enum Rule;
  static const std::array<RuleSet, 9> kin{{{SET_5, SET_6, SET_7, SET_11},
                                           {REMOVE_2, REMOVE_3, DEALLOC_4, DEALLOC_7},
                                           {DEALLOC_2, DEALLOC_3, SET_2},
                                           {DEALLOC_5, DEALLOC_6},
                                           {WEAK_1, WEAK_2, WEAK_3, WEAK_4, WEAK_5, WEAK_6},
                                           {POOL_1, POOL_2, POOL_3, GET_3},
                                           {SET_3, SET_8, SET_10},
                                           {NOTICE_1, NOTICE_2},
                                           {SYSTEM_1, SYSTEM_2}}};
  return std::ranges::any_of(
      kin, [&](const RuleSet &each) { return each.has(left) && each.has(right); });
}

bool are_alike_races(const Trigger &left, const Trigger &right) {
  const auto is_weak = [](const Trigger &trigger) { return trigger.rules.has(Rule::WEAK_1); };
  return is_weak(left) == is_weak(right) && std::ranges::any_of(left.racing, [&](const OpSet &ops) {
           return std::ranges::any_of(right.racing, [&](const OpSet &others) {
             return std::ranges::find_first_of(ops, others) != ops.end();
           });
         });
}

bool share_a_symptom(const Witness &old, const Witness &fresh) {
  return std::ranges::any_of(fresh.seen,
                             [&](const Sighting &each) { return old.shows(each.symptom); });
}

bool are_surely_alike(const Witness &old, const Witness &fresh) {
  if (old.shows(Symptom::hang) || fresh.shows(Symptom::hang)) {
    return share_a_symptom(old, fresh);
  }
  return (old.crash_site != 0 && old.crash_site == fresh.crash_site) ||
         (old.rule == fresh.rule && (share_a_symptom(old, fresh) || !is_everyday(old.rule)));
}

bool are_alike(const Witness &old, const Witness &fresh) {
  const Trigger &left = old.trigger;
  const Trigger &right = fresh.trigger;
  const bool same_symptom = share_a_symptom(old, fresh);
  if (old.shows(Symptom::hang) != fresh.shows(Symptom::hang)) {
    return false;
  }
  if (!left.racing.empty() && !right.racing.empty()) {
    return are_alike_races(left, right);
  }
  if (left.threshold && right.threshold) {
    return same_symptom || left.threshold->quantity == right.threshold->quantity;
  }
  if (old.shows(Symptom::memory_leak) || fresh.shows(Symptom::memory_leak)) {
    return same_symptom;
  }
  const RuleSet rare = rare_rules_of(old);
  const RuleSet fresh_rare = rare_rules_of(fresh);
  if (!rare.shared_with(fresh_rare).empty()) {
    return true;
  }
  const bool meets_the_old_rule = std::ranges::any_of(all_rules(), [&](const RuleInfo &each) {
    return fresh.steps.has(each.rule) && (each.rule == old.rule || are_kin(each.rule, old.rule));
  });
  if (rare.empty() && left.racing.empty() && meets_the_old_rule && same_symptom) {
    return true;
  }
  // With nothing rare about it, a fault is in code that every call goes through.
  return (rare.empty() && fresh_rare.empty() && left.racing.empty() == right.racing.empty()) ||
         are_kin(old.rule, fresh.rule);
}

/// Smaller is plainer.
auto intricacy(const Witness &witness) {
  std::size_t rare = 0;
  rare_rules_of(witness).for_each([&](Rule) { ++rare; });
  return std::tuple(witness.comes_and_goes, !witness.trigger.racing.empty(), rare > 0);
}

} // namespace

Sighting sighting_in(const Trial &failed) {
  const std::span<const Event> events = failed.events();
  const Verdict &verdict = failed.verdict;
  const std::uint32_t command = events.empty()
                                    ? Event::no_command
                                    : events[std::min(verdict.position, events.size() - 1)].command;
  const bool has_place = command != Event::no_command && !failed.trace.has(Op::thread);
  return {verdict.symptom, has_place ? command + 1 : 0};
}

bool Witness::shows(Symptom symptom) const {
  return std::ranges::count(seen, symptom, &Sighting::symptom) > 0;
}

// Only the first witness may attract a loose likeness, or each would lead on to the next.
int Finding::likeness_to(const Witness &witness) const {
  if (std::ranges::any_of(witnesses,
                          [&](const Witness &old) { return are_surely_alike(old, witness); })) {
    return 2;
  }
  return are_alike(witnesses.front(), witness) ? 1 : 0;
}

std::size_t Finding::add(Witness witness) {
  const bool leads =
      witnesses.empty() || (!is_known() && intricacy(witness) < intricacy(witnesses.front()));
  witnesses.insert(leads ? witnesses.begin() : witnesses.end(), std::move(witness));
  return leads ? 0 : witnesses.size() - 1;
}

} // namespace assoc::kit
