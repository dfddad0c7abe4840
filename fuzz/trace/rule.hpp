// The rules of SPEC.md. The build extracts them, so that each is written once.
#pragma once

#include "capability.hpp"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace assoc {

enum class Level : std::uint8_t { core, objc4, safe };
inline constexpr std::array<std::string_view, 3> level_names{"core", "objc4", "safe"};

enum class Rule : std::uint8_t {
#define RULE(symbol, ...) symbol,
#include "rules.inc"
#undef RULE
  none,
};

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
  void add(Rule rule) { words_[word_of(rule)] |= bit_of(rule); }
  void add(const RuleSet &others) {
    others.for_each([&](Rule rule) { add(rule); });
  }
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

  std::array<std::uint64_t, (static_cast<std::size_t>(Rule::none) / 64) + 1> words_{};
};

} // namespace assoc
