// The rules of SPEC.md. The build extracts them, so that each is written once.
#pragma once

#include "capability.hpp"

#include <array>
#include <bitset>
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
  void add(Rule rule) { bits_.set(static_cast<std::size_t>(rule)); }

  void add(const RuleSet &others) { bits_ |= others.bits_; }
  [[nodiscard]] bool has(Rule rule) const { return bits_[static_cast<std::size_t>(rule)]; }
  [[nodiscard]] bool empty() const { return bits_.none(); }
  bool operator==(const RuleSet &) const = default;

private:
  std::bitset<static_cast<std::size_t>(Rule::none) + 1> bits_;
};

} // namespace assoc
