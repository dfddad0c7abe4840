#include "finding.hpp"

#include "likeness.hpp"

#include <algorithm>

namespace assoc::kit {

Sighting sighting_in(const Trial &failed) {
  const std::span<const Event> events = failed.events();
  const Verdict &verdict = failed.verdict;
  const std::uint32_t command = events.empty()
                                    ? Event::no_command
                                    : events[std::min(verdict.position, events.size() - 1)].command;
  const bool has_place = command != Event::no_command && !failed.trace.has(Op::thread);
  return {verdict.symptom, has_place ? command + 1 : 0};
}

bool needs_particular_keys(const Trace &shrunk, const RuleSet &rules) {
  const auto has_literal_key = [](const Command &command) {
    return has_key(command.op) && command.key.kind == Key::Kind::literal;
  };
  return std::ranges::any_of(shrunk.commands, has_literal_key) &&
         rules.shared_with({Rule::KEY_1, Rule::KEY_3, Rule::KEY_4}).empty();
}

bool Witness::shows(Symptom symptom) const {
  return std::ranges::count(seen, symptom, &Sighting::symptom) > 0;
}

std::size_t Finding::add(Witness witness) {
  const bool leads = witnesses.empty() || (!is_known() && is_plainer(witness, witnesses.front()));
  witnesses.insert(leads ? witnesses.begin() : witnesses.end(), std::move(witness));
  return leads ? 0 : witnesses.size() - 1;
}

} // namespace assoc::kit
