#pragma once

#include "trace.hpp"
#include "verdict.hpp"

#include <bitset>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace assoc::kit {

using model::Quantity;

inline constexpr Vocabulary<Quantity, model::quantity_count> quantity_words{
    {{{Quantity::teardown_rounds, "teardown-rounds"},
      {Quantity::nested_deallocs, "nested-deallocs"},
      {Quantity::weak_slots, "weak-slots"},
      {Quantity::weak_targets, "weak-targets"},
      {Quantity::pool_depth, "nested-pools"},
      {Quantity::pool_entries, "pool-entries"},
      {Quantity::keys, "keys"},
      {Quantity::owners, "owners"},
      {Quantity::erasures, "erasures"},
      {Quantity::references, "references"},
      {Quantity::objects, "objects"},
      {Quantity::calls, "calls"},
      {Quantity::traces, "traces"}}}};

/// By place in `policy_names`.
using PolicySet = std::bitset<policy_names.size()>;
using OpSet = std::set<Op>;

struct Threshold {
  Quantity quantity;
  std::uint32_t least;
};

/// What a trace needs in order to show one fault. A trace must meet every part.
struct Trigger {
  RuleSet rules;                   // The model follows each.
  std::vector<PolicySet> policies; // For each, a value is stored under one of its policies.
  std::optional<Threshold> threshold;
  std::vector<OpSet> racing; // Empty, or the calls that two threads make.

  /// `on_model` is the verdict on the model's own run of the trace.
  [[nodiscard]] bool is_met_by(const Trace &trace, const Verdict &on_model) const;
  [[nodiscard]] bool policies_are_met_by(const Trace &trace) const;
  /// The commands of the second thread that make up the race, or none if there is no such race.
  [[nodiscard]] std::vector<std::uint32_t> racing_commands(const Trace &trace) const;
};

std::vector<std::string_view> names_in(PolicySet policies);
std::vector<std::string_view> names_in(const OpSet &ops);

/// The commands that store a value under one of the policies.
std::vector<std::uint32_t> stores_under(const Trace &trace, PolicySet policies);
/// The calls of each thread.
std::vector<OpSet> racing_ops(const Trace &trace);

} // namespace assoc::kit
