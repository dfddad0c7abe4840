// A departure shows only that something went wrong, so the rule is a best guess: the rarest that
// the model followed for the objects at fault. Shrinking makes that reliable, because it leaves
// only the rules that the fault needs.
#include "blame.hpp"

#include "race.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace assoc::kit {
namespace {

using Kind = Event::Kind;
using enum Rule;

constexpr int least_rare = 3;

/// From 0, for a rule that cannot explain the symptom, through the everyday ones, to the rare.
int rarity(Rule rule, Symptom symptom) {
  const bool is_lifetime = symptom == Symptom::early_death || symptom == Symptom::late_death;
  const bool is_stop = symptom == Symptom::crash || symptom == Symptom::hang;
  switch (rule) {
  case OBJECT_1:
  case GET_4:
  case MEMORY_1:
    return 0;
  case GET_1:
  case GET_2:
    return is_lifetime ? 0 : 1;
  case SET_1:
  case SET_2:
  case SET_3:
  case SET_4:
  case SET_9:
  case REMOVE_1:
  case DEALLOC_1:
  case WEAK_1:
  case POOL_1:
    return 1;
  case GET_3:
  case POOL_3:
    return is_lifetime ? 2 : 0;
  case OBJECT_3:
    return is_stop ? 2 : 0;
  case OWNER_5: // Disposal follows the rules of dealloc too, and a fault in those needs no class.
    return 8;
  case MEMORY_3:
    return 9;
  default:
    return info(rule).needs.has(Capability::threads) ? 0 : least_rare + int(info(rule).level);
  }
}

Symptom symptom_at(const Run &run, const Departure &departure) {
  const auto allows = [&](Kind kind) {
    return departure.allowed && departure.allowed->kind == kind;
  };
  if (departure.position == run.events.size()) {
    if (run.stop == Stop::crash || run.stop == Stop::exit) {
      return Symptom::crash;
    }
    if (run.stop == Stop::hang) {
      return Symptom::hang;
    }
    return run.stop == Stop::none ? Symptom::late_death : Symptom::garbage;
  }
  const Kind seen = run.events[departure.position].kind;
  if (seen == Kind::measured) {
    return Symptom::memory_leak;
  }
  if (seen == Kind::listed || allows(Kind::listed) || (seen == Kind::reply && allows(seen))) {
    return Symptom::wrong_reply;
  }
  if (allows(Kind::dying)) {
    return Symptom::late_death;
  }
  return seen == Kind::dying ? Symptom::early_death : Symptom::wrong_event;
}

/// The objects of the calls under way and of the two events, their owners, and their classes.
std::set<Id> suspects(const Run &run, const model::Model &model, const Departure &departure,
                      std::span<const RuleUse> uses) {
  std::set<Id> at_fault;
  const auto add = [&](const Event &event) {
    const bool gives = event.kind == Kind::reply && event.number > 0 &&
                       event.number < Reply(model.objects().size());
    at_fault.insert({event.call.object, event.call.value, gives ? Id(event.number) : nil});
  };
  for (const std::size_t position : departure.open) {
    add(run.events[position]);
  }
  if (departure.position < run.events.size()) {
    add(run.events[departure.position]);
  }
  add(departure.allowed.value_or(Event{}));
  at_fault.erase(nil);
  std::set<Id> suspected = at_fault;
  for (const RuleUse &use : uses) {
    if (at_fault.contains(use.value)) {
      suspected.insert(use.owner);
    }
  }
  for (const Id id : std::set(suspected)) {
    suspected.insert(id < model.objects().size() ? model.object(id).its_class : nil);
  }
  suspected.erase(nil);
  return suspected;
}

/// Some rules are about the order of two steps, and the model has not yet taken the second.
Rule rule_against_a_death(const Run &run, const model::Model &model, const Departure &departure) {
  if (departure.position == run.events.size() || departure.open.empty() || !departure.allowed ||
      run.events[departure.position].kind != Kind::dying) {
    return none;
  }
  const Id dying = run.events[departure.position].call.object;
  const Call &call = run.events[departure.open.back()].call;
  const Event &allowed = *departure.allowed;
  const auto holds_it = [&](Id owner) {
    return std::ranges::any_of(model.object(owner).entries, [&](const auto &keyed) {
      return keyed.second.holds && keyed.second.value == dying;
    });
  };
  if (allowed.kind == Kind::copy && holds_it(call.object)) {
    return dying == allowed.call.object ? SET_5 : SET_8;
  }
  if (allowed.kind == Kind::dying && holds_it(allowed.call.object)) {
    return DEALLOC_2;
  }
  const auto pools = model.pools().find(0);
  const auto has_it = [&](const auto &pool) { return std::ranges::count(pool, dying) > 0; };
  const bool is_in_an_outer_pool = call.op == Op::pop && allowed.kind == Kind::reply &&
                                   pools != model.pools().end() &&
                                   std::ranges::any_of(pools->second, has_it);
  return is_in_an_outer_pool ? POOL_1 : none;
}

Rule rule_for_one_thread(const Run &run, const model::Model &model, const Departure &departure,
                         const Verdict &verdict) {
  if (verdict.symptom == Symptom::memory_leak) {
    return MEMORY_1;
  }
  const std::set<Id> suspected = suspects(run, model, departure, verdict.uses);
  const std::uint32_t command =
      departure.open.empty() ? Event::no_command : run.events[departure.open.back()].command;
  Rule blamed = OBJECT_1;
  std::tuple best{false, false, 1};
  for (const RuleUse &use : verdict.uses) {
    const int rank = rarity(use.rule, verdict.symptom);
    const bool involved = suspected.contains(use.owner) || suspected.contains(use.value) ||
                          (use.owner == nil && use.command == command);
    if (const std::tuple score{rank >= least_rare, involved, rank};
        rank > 0 && score >= best && !run.scope.waived.has(use.rule)) {
      best = score;
      blamed = use.rule;
    }
  }
  // A rare step is the likelier cause, unless all that it did was to fill a pool.
  if (const Rule rule = rule_against_a_death(run, model, departure);
      rule != none && (is_everyday(blamed) || rule == POOL_1) && !run.scope.waived.has(rule)) {
    return rule;
  }
  // A shrunk trace has this many keys only if the fault needs them.
  const bool has_many_keys = model.peaks()[std::size_t(model::Quantity::keys)] >= 4;
  return has_many_keys && is_everyday(blamed) && !run.scope.waived.has(KEY_2) ? KEY_2 : blamed;
}

/// Whether an atomic get gave, or was about to give, a value that died before its pool was popped.
bool got_a_dead_value(const Race &race, std::size_t start, const Verdict &verdict) {
  return std::ranges::any_of(verdict.uses, [&](const RuleUse &use) {
    for (std::size_t call = start; use.rule == THREAD_2 && call < race.end(); ++call) {
      const Event &event = race.run.events[call];
      if (event.kind == Kind::call && event.command == use.command &&
          race.deaths.dying_at(use.value) < race.facts(call).pool_popped &&
          race.facts(call).reply.value_or(use.value) == use.value) {
        return true;
      }
    }
    return false;
  });
}

Rule rule_for_a_race(const Run &run, const Deaths &deaths, const Departure &departure,
                     const Verdict &verdict) {
  const std::size_t start = *departure.last_race;
  if (got_a_dead_value(Race(run, deaths, start), start, verdict)) {
    return THREAD_2;
  }
  // A call with nothing to say can be wrong only by ending before a death that it owes.
  const bool owes_a_death = departure.position < run.events.size() &&
                            run.events[departure.position].kind == Kind::reply &&
                            !gives_object(run.events[departure.position].call.op) &&
                            run.events[departure.position].call.op != Op::list;
  const bool is_lifetime = owes_a_death || verdict.symptom == Symptom::early_death ||
                           verdict.symptom == Symptom::late_death;
  if (is_lifetime && verdict.overlapped && verdict.exercised.has(THREAD_2) &&
      !verdict.exercised.has(THREAD_6) && !verdict.exercised.has(THREAD_7)) {
    return THREAD_2; // The get kept the wrong value alive.
  }
  for (const Rule rule : {THREAD_7, THREAD_6, THREAD_5, is_lifetime ? THREAD_3 : THREAD_4, THREAD_1,
                          THREAD_2, THREAD_4}) {
    if (verdict.exercised.has(rule)) {
      return rule == THREAD_2 ? THREAD_1 : rule;
    }
  }
  return THREAD_3;
}

/// The rule that a hang breaks if some thread was waiting in a hook for the others.
Rule rule_for_a_wait(const Run &run) {
  std::set<unsigned> moved_on;
  for (std::size_t position = run.events.size(); position-- > 0;) {
    const Event &event = run.events[position];
    if (event.kind == Kind::waits && !moved_on.contains(event.thread)) {
      return model::rule_against_locks(static_cast<model::UserCode>(event.number));
    }
    moved_on.insert(event.thread);
  }
  return none;
}

} // namespace

bool is_everyday(Rule rule) { return rarity(rule, Symptom::none) < least_rare; }

void blame(const Run &run, const model::Model &model, const Deaths &deaths,
           const Departure &departure, Verdict &verdict) {
  Rule excuse = none;
  verdict.exercised.shared_with(run.scope.excusing()).for_each([&](Rule rule) { excuse = rule; });
  if (excuse != none && verdict.kind == Verdict::Kind::wrong_expectation) {
    return; // The expectation failed while the port still followed the model.
  }
  verdict.position = departure.position;
  verdict.allowed = departure.allowed;
  verdict.stop = departure.position == run.events.size() ? run.stop : Stop::none;
  verdict.symptom = symptom_at(run, departure);
  verdict.kind = excuse != none ? Verdict::Kind::excused : Verdict::Kind::broken_rule;
  verdict.rule = excuse;
  if (excuse != none || !run.keeps_uses) {
    return;
  }
  if (verdict.stop == Stop::hang && rule_for_a_wait(run) != none) {
    verdict.rule = rule_for_a_wait(run);
  } else if (departure.last_race && (verdict.overlapped || departure.open.empty())) {
    verdict.rule = rule_for_a_race(run, deaths, departure, verdict);
    verdict.symptom = Symptom::race;
  } else {
    verdict.rule = rule_for_one_thread(run, model, departure, verdict);
  }
}

} // namespace assoc::kit
