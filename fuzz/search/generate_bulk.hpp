#pragma once

#include "random.hpp"
#include "trace.hpp"

#include <cstdint>
#include <vector>

namespace assoc::kit {

/// Runs of commands that make a port's tables grow, collide, churn and shrink. Each is made from
/// `set`, a command that stores a value, by varying its key or its owner.
class Bulk {
public:
  Bulk(std::vector<Command> &commands, Random &random, const Command &set)
      : commands_(commands), random_(random), set_(set) {}

  /// Uses the per-round keys `first_key` and the one after.
  void many_keys(std::uint64_t first_key);
  /// Evenly spaced keys seldom collide, so these lie at random.
  void scattered_keys();
  /// The owner of `set` stands for each of many. Uses the named key `second_key`.
  void crowd(std::uint64_t second_key);

private:
  [[nodiscard]] Command set(Key key) const;
  [[nodiscard]] Command set_nil(Key key) const;
  [[nodiscard]] Command get(Key key) const;
  void repeat(std::uint32_t rounds, const std::vector<Command> &body);
  std::uint32_t many();

  std::vector<Command> &commands_;
  Random &random_;
  Command set_;
};

} // namespace assoc::kit
