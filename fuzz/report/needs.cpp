#include "explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace assoc::kit {
namespace {

constexpr Vocabulary<Quantity, model::quantity_count> quantity_phrases{
    {{{Quantity::teardown_rounds, "rounds of one owner's teardown"},
      {Quantity::nested_deallocs, "deallocs inside one another"},
      {Quantity::weak_slots, "weak references to one object"},
      {Quantity::weak_targets, "objects with weak references"},
      {Quantity::pool_depth, "nested pools, counting the outermost"},
      {Quantity::pool_entries, "references in pools"},
      {Quantity::keys, "keys on one owner"},
      {Quantity::owners, "owners"},
      {Quantity::erasures, "entries erased"},
      {Quantity::references, "references to one object"},
      {Quantity::objects, "objects"},
      {Quantity::calls, "calls"},
      {Quantity::traces, "traces"}}}};

std::string policy_phrase(PolicySet policies) {
  const auto are_those = [&](auto test) {
    return std::ranges::all_of(policy_names, [&](const PolicyName &each) {
      return policies[&each - policy_names.data()] == test(each.number);
    });
  };
  if (policies.all()) {
    return "a value that is stored";
  }
  if (are_those(policy::holds)) {
    return "a policy that holds its value";
  }
  if (are_those(policy::is_atomic)) {
    return "an atomic policy";
  }
  return fmt::format("the policy {}", fmt::join(names_in(policies), " or "));
}

} // namespace

std::string needs_in_words(const Witness &witness) {
  const Trigger &trigger = witness.trigger;
  std::vector<std::string> parts;
  if (!trigger.racing.empty()) {
    parts.push_back(fmt::format("one thread's {} beside another's {}",
                                fmt::join(names_in(trigger.racing[0]), " and "),
                                fmt::join(names_in(trigger.racing[1]), " and ")));
  }
  if (const auto &threshold = trigger.threshold) {
    parts.push_back(
        fmt::format("at least {} {}", threshold->least, quantity_phrases[threshold->quantity]));
  }
  std::ranges::transform(trigger.policies, std::back_inserter(parts), policy_phrase);
  std::vector<std::string_view> rules;
  trigger.rules.for_each([&](Rule rule) { rules.push_back(info(rule).id); });
  if (rules.size() > 1 || (parts.empty() && !rules.empty())) {
    parts.push_back(fmt::format("steps that come under {}", fmt::join(rules, ", ")));
  }
  if (witness.trace.has(Op::reset)) {
    parts.emplace_back("earlier traces in the same process");
  }
  if (witness.comes_and_goes) {
    parts.emplace_back("luck with addresses or timing, so it comes and goes");
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

} // namespace assoc::kit
