#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace assoc {

/// Something that a port may or may not offer.
enum class Capability : std::uint8_t {
  copy,
  pools,
  destructors,
  system,
  reuse,
  class_change,
  tagged,
  classes,
  forbidding,
  refusals,
  any_policy,
  notice,
  weak,
  compare_and_set,
  get_or_create,
  list,
  threads,
};

inline constexpr std::array<std::string_view, 17> capability_names{
    "copy",   "pools",           "destructors",   "system",   "reuse",      "class-change",
    "tagged", "classes",         "forbidding",    "refusals", "any-policy", "notice",
    "weak",   "compare-and-set", "get-or-create", "list",     "threads"};

class Capabilities {
public:
  static Capabilities all();
  /// From names separated by spaces or commas. Throws std::invalid_argument on an unknown one.
  static Capabilities parse(std::string_view names);

  void add(Capability capability) { bits_ |= bit(capability); }
  void add(Capabilities others) { bits_ |= others.bits_; }
  [[nodiscard]] bool has(Capability capability) const { return (bits_ & bit(capability)) != 0; }
  [[nodiscard]] bool empty() const { return bits_ == 0; }
  [[nodiscard]] Capabilities without(Capabilities others) const {
    others.bits_ = bits_ & ~others.bits_;
    return others;
  }
  [[nodiscard]] std::vector<std::string_view> names() const;
  [[nodiscard]] std::string text() const;

private:
  static std::uint32_t bit(Capability capability) {
    return 1U << static_cast<unsigned>(capability);
  }

  std::uint32_t bits_ = 0;
};

} // namespace assoc
