#include "rule.hpp"

#include "words.hpp"

namespace assoc::kit {

std::span<const RuleInfo> all_rules() {
  static const std::array rules{
#define RULE(symbol, id, level, needs, by_tests, sentence)                                         \
  RuleInfo{Rule::symbol, id, Level::level, Capabilities::parse(needs), by_tests, sentence},
#include "rules.inc"
#undef RULE
  };
  return rules;
}

std::optional<Rule> find_rule(std::string_view id) {
  for (const RuleInfo &rule : all_rules()) {
    if (same_word(rule.id, id)) {
      return rule.rule;
    }
  }
  return std::nullopt;
}

} // namespace assoc::kit
