#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace assoc::kit {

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
  autorelease,
  weak_copy,
  weak_move,
  weak_destroy,
  addresses,
  get_retained,
  wide_keys, // Every port has this unless it declares `32-bit-keys`.
  library,   // The port runs in the checker's own process.
};

inline constexpr auto capability_names = std::to_array<std::pair<Capability, std::string_view>>({
    {Capability::copy, "copy"},
    {Capability::pools, "pools"},
    {Capability::destructors, "destructors"},
    {Capability::system, "system"},
    {Capability::reuse, "reuse"},
    {Capability::class_change, "class-change"},
    {Capability::tagged, "tagged"},
    {Capability::classes, "classes"},
    {Capability::forbidding, "forbidding"},
    {Capability::refusals, "refusals"},
    {Capability::any_policy, "any-policy"},
    {Capability::notice, "notice"},
    {Capability::weak, "weak"},
    {Capability::compare_and_set, "compare-and-set"},
    {Capability::get_or_create, "get-or-create"},
    {Capability::list, "list"},
    {Capability::threads, "threads"},
    {Capability::autorelease, "autorelease"},
    {Capability::weak_copy, "weak-copy"},
    {Capability::weak_move, "weak-move"},
    {Capability::weak_destroy, "weak-destroy"},
    {Capability::addresses, "addresses"},
    {Capability::get_retained, "get-retained"},
    {Capability::wide_keys, "64-bit-keys"},
    {Capability::library, "library"},
});

class Capabilities {
public:
  constexpr Capabilities() = default;
  constexpr Capabilities(std::initializer_list<Capability> list) {
    for (const Capability capability : list) {
      add(capability);
    }
  }
  /// All that a port in this process can have.
  static Capabilities all();
  /// From names separated by spaces or commas. Throws std::invalid_argument on an unknown one.
  static Capabilities parse(std::string_view names);

  constexpr void add(Capability capability) { bits_ |= bit(capability); }
  void add(Capabilities others) { bits_ |= others.bits_; }
  [[nodiscard]] bool has(Capability capability) const { return (bits_ & bit(capability)) != 0; }
  [[nodiscard]] bool has_all(Capabilities others) const { return others.without(*this).empty(); }
  [[nodiscard]] bool empty() const { return bits_ == 0; }
  [[nodiscard]] Capabilities without(Capabilities others) const {
    others.bits_ = bits_ & ~others.bits_;
    return others;
  }
  [[nodiscard]] std::vector<std::string_view> names() const;
  [[nodiscard]] std::string text() const;

private:
  static constexpr std::uint32_t bit(Capability capability) {
    return 1U << static_cast<unsigned>(capability);
  }

  std::uint32_t bits_ = 0;
};

} // namespace assoc::kit
