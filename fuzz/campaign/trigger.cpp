#include "trigger.hpp"

#include <algorithm>

namespace assoc::kit {
namespace {

std::vector<std::size_t> thread_openers(const Trace &trace) {
  std::vector<std::size_t> openers;
  for (std::size_t index = 0; index < trace.commands.size(); ++index) {
    if (trace.commands[index].op == Op::thread) {
      openers.push_back(index);
    }
  }
  return openers;
}

} // namespace

std::vector<std::string_view> names_in(PolicySet policies) {
  std::vector<std::string_view> names;
  for (std::size_t index = 0; index < policies.size(); ++index) {
    if (policies[index]) {
      names.push_back(policy_names[index].name);
    }
  }
  return names;
}

std::vector<std::string_view> names_in(const OpSet &ops) {
  std::vector<std::string_view> names;
  std::ranges::transform(ops, std::back_inserter(names), trace_word);
  return names;
}

std::vector<std::uint32_t> stores_under(const Trace &trace, PolicySet policies) {
  std::vector<std::uint32_t> stores;
  for (std::uint32_t index = 0; index < trace.commands.size(); ++index) {
    const Command &command = trace.commands[index];
    const auto *name =
        std::ranges::find(policy_names, policy::base(command.policy), &PolicyName::number);
    if (stores_value(command.op) && command.value != nil && name != policy_names.end() &&
        policies[name - policy_names.begin()]) {
      stores.push_back(index);
    }
  }
  return stores;
}

std::vector<OpSet> racing_ops(const Trace &trace) {
  std::vector<OpSet> threads;
  for (std::size_t index : thread_openers(trace)) {
    OpSet &ops = threads.emplace_back();
    while (trace.commands[++index].op != Op::end) {
      ops.insert(trace.commands[index].op);
    }
  }
  return threads;
}

std::vector<std::uint32_t> Trigger::racing_commands(const Trace &trace) const {
  const std::vector<OpSet> threads = racing_ops(trace);
  std::vector<std::uint32_t> commands;
  for (std::size_t second = 0; second < threads.size() && commands.empty(); ++second) {
    const bool races =
        std::ranges::includes(threads[second], racing[1]) &&
        std::ranges::any_of(threads, [&](const OpSet &first) {
          return &first != &threads[second] && std::ranges::includes(first, racing[0]);
        });
    for (std::size_t index = thread_openers(trace)[second];
         races && trace.commands[++index].op != Op::end;) {
      if (racing[1].contains(trace.commands[index].op)) {
        commands.push_back(static_cast<std::uint32_t>(index));
      }
    }
  }
  return commands;
}

bool Trigger::policies_are_met_by(const Trace &trace) const {
  return std::ranges::none_of(policies,
                              [&](PolicySet each) { return stores_under(trace, each).empty(); });
}

bool Trigger::is_met_by(const Trace &trace, const Verdict &on_model) const {
  return on_model.exercised.has_all(rules) &&
         (!threshold || on_model.peaks[std::size_t(threshold->quantity)] >= threshold->least) &&
         policies_are_met_by(trace) && (racing.empty() || !racing_commands(trace).empty());
}

} // namespace assoc::kit
