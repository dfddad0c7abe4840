// What SPEC.md says of each rule, and sets of rules.
#pragma once

#include "capability.hpp"
#include "rules.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

namespace assoc::kit {

using model::Rule;
inline constexpr auto rule_count = static_cast<std::size_t>(Rule::none);

/// Each includes those before it.
enum class Level : std::uint8_t { core, objc4, safe };

struct RuleInfo {
  Rule rule;
  std::string_view id;
  Level level;
  Capabilities needs;
  bool by_tests; // No trace can show it.
  std::string_view sentence;
};

std::span<const RuleInfo> all_rules();
inline const RuleInfo &info(Rule rule) { return all_rules()[static_cast<std::size_t>(rule)]; }
/// Ignores letter case.
std::optional<Rule> find_rule(std::string_view id);

class RuleSet {
public:
  RuleSet() = default;
  RuleSet(std::initializer_list<Rule> rules) {
    for (const Rule rule : rules) {
      add(rule);
    }
  }

  void add(Rule rule) { words_[word_of(rule)] |= bit_of(rule); }
  void add(const RuleSet &others) {
    std::ranges::transform(words_, others.words_, words_.begin(), std::bit_or{});
  }
  void remove(Rule rule) { words_[word_of(rule)] &= ~bit_of(rule); }
  [[nodiscard]] RuleSet shared_with(RuleSet others) const {
    std::ranges::transform(words_, others.words_, others.words_.begin(), std::bit_and{});
    return others;
  }
  [[nodiscard]] bool has_all(const RuleSet &others) const { return shared_with(others) == others; }
  [[nodiscard]] bool has(Rule rule) const { return (words_[word_of(rule)] & bit_of(rule)) != 0; }
  [[nodiscard]] bool empty() const { return *this == RuleSet{}; }
  bool operator==(const RuleSet &) const = default;

  /// This runs for every trace, and std::bitset could only test each rule in turn.
  template <class Visit> void for_each(Visit visit) const {
    for (std::size_t word = 0; word < words_.size(); ++word) {
      for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) {
        visit(static_cast<Rule>((64 * word) + std::countr_zero(bits)));
      }
    }
  }

private:
  static std::size_t word_of(Rule rule) { return static_cast<std::size_t>(rule) / 64; }
  static std::uint64_t bit_of(Rule rule) {
    return std::uint64_t{1} << (static_cast<std::size_t>(rule) % 64);
  }

  std::array<std::uint64_t, (rule_count / 64) + 1> words_{};
};

} // namespace assoc::kit
