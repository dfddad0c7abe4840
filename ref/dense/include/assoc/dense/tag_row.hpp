#pragma once

#include <assoc/dense/compare.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace assoc::dense {

inline constexpr std::uint32_t passed_mark = 1;

/// One load both avoids the two marks and repeats the tag.
inline constexpr std::array<std::uint32_t, 256> tag_for = [] {
  std::array<std::uint32_t, 256> tags{};
  for (std::uint32_t byte = 0; byte < tags.size(); ++byte) {
    tags[byte] = repeated(std::max(byte, passed_mark + 1));
  }
  return tags;
}();

/// The head of a group in an open-addressing table. Each lane has a tag: zero if the lane is free,
/// and else a byte of its id's hash. So no id is reserved, and one comparison tries every lane.
///
/// A group that had no room for some id is *passed*, and a search goes on from it. Its free lanes
/// are tombstones. A table keeps `spare_lanes`: how many more may come to hold an id or a tombstone
/// before it must be rebuilt.
template <class Platform, std::size_t Width> class TagRow {
  using Compare = typename Platform::Compare;

public:
  static constexpr std::size_t no_lane = Width;

  /// A bit for each lane that may hold an id with this byte of hash.
  [[nodiscard, gnu::always_inline]] unsigned candidates(std::size_t byte) const {
    return Compare::bytes(tags_, tag_for[byte]) & all_lanes; // A stale row may hold anything.
  }
  [[nodiscard]] unsigned used_lanes() const { return ~Compare::bytes(tags_, 0) & all_lanes; }
  [[nodiscard]] bool is_passed() const { return Platform::load(tags_.back()) != 0; }

  /// Takes a free lane or, with none, marks the group as passed and gives `no_lane`.
  [[gnu::always_inline]] std::size_t claim(std::size_t byte, std::uint32_t &spare_lanes) {
    const unsigned lanes = Compare::bytes(tags_, 0) & all_lanes;
    if (lanes == 0) [[unlikely]] {
      Compare::set_byte(tags_, tags_.size() - 1, repeated(passed_mark));
      return no_lane;
    }
    const std::size_t lane = std::countr_zero(lanes);
    Platform::store(spare_lanes, Platform::load(spare_lanes) - (is_passed() ? 0 : 1));
    Compare::set_byte(tags_, lane, tag_for[byte]);
    return lane;
  }

  [[gnu::always_inline]] void free(std::size_t lane, std::uint32_t &spare_lanes) {
    Platform::store(spare_lanes, Platform::load(spare_lanes) + (is_passed() ? 0 : 1));
    Compare::set_byte(tags_, lane, 0);
  }

  void reset() { Compare::clear(tags_); }

private:
  static constexpr unsigned all_lanes = (1U << Width) - 1;

  SixteenBytes tags_; // The last is zero or passed_mark.
};

} // namespace assoc::dense
