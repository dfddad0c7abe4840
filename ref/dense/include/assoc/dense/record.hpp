// An owner's record: the owner, and then its entries in one of four shapes.
//
//   lone      | owner | key | value |        one entry, whose mode is in the bucket
//   small     | owner | group of 4 lanes |   a KeyTable of one group, in the record itself
//   large     | owner | group of 13 lanes |  the same
//   external  | owner | handle | load |      a KeyTable of many groups, in a block of its own
#pragma once

#include <assoc/dense/entry.hpp>
#include <assoc/dense/key_table.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace assoc::dense {

enum class Shape : std::uint8_t { lone, small, large, external };
inline constexpr std::size_t small_width = 4;
inline constexpr std::size_t large_width = 13;

/// A length in words, or a record's place, which is counted in words from the start of the index.
using Words = std::uint32_t;

/// A lane of the index: a record's place, its shape, and the mode of a lone entry.
using Bucket = std::uint32_t;
inline constexpr unsigned shape_shift = 3;
inline constexpr unsigned place_shift = 5;
inline constexpr Bucket mode_mask = (1U << shape_shift) - 1;
inline constexpr Bucket shape_mask = 3U << shape_shift;

constexpr Bucket bucket_for(Words place, Shape shape, Mode mode = 0) {
  return (place << place_shift) | (static_cast<Bucket>(shape) << shape_shift) | mode;
}

/// A view of a record, or none. A lone record also serves as the cell of its entry.
template <class Platform> struct Record {
  using SmallKeys = KeyTable<Platform, small_width>;
  using LargeKeys = KeyTable<Platform, large_width>;

  static constexpr std::array<Words, 4> lengths{
      3, 1 + (sizeof(typename SmallKeys::Group) / sizeof(Word)),
      1 + (sizeof(typename LargeKeys::Group) / sizeof(Word)), 2 + (sizeof(Load) / sizeof(Word))};
  static Words length_of(Shape shape) { return lengths[static_cast<std::size_t>(shape)]; }

  Bucket *bucket = nullptr;
  Bucket bits = 0; // What the bucket held.
  Word *words = nullptr;

  explicit operator bool() const { return bucket != nullptr; }
  [[nodiscard]] Shape shape() const {
    return static_cast<Shape>((bits & shape_mask) >> shape_shift);
  }
  [[nodiscard]] bool is(Shape other) const { return (bits & shape_mask) == bucket_for(0, other); }
  [[nodiscard]] Words place() const { return bits >> place_shift; }
  [[nodiscard]] Word owner() const { return Platform::load(words[0]); }

  // For a lone record.
  [[nodiscard]] Word key() const { return Platform::load(words[1]); }
  [[nodiscard]] Entry read() const {
    return {Platform::load(words[2]), static_cast<Mode>(bits & mode_mask)};
  }
  void set_value(Word value) const { Platform::store(words[2], value); }
  void set_mode(Mode mode) const { Platform::store(*bucket, (bits & ~mode_mask) | mode); }

  // For a small or a large one.
  template <class Keys> [[nodiscard]] typename Keys::Group &group() const {
    return *reinterpret_cast<typename Keys::Group *>(words + 1);
  }

  // For an external one.
  [[nodiscard]] Word handle() const { return Platform::load(words[1]); }
  [[nodiscard]] Load &load() const { return *reinterpret_cast<Load *>(words + 2); }

  /// Gives use(keys) for the record's KeyTable, or lone() if it has none. A reader that is no
  /// longer valid gets an empty table.
  template <class Reader, class Lone, class Use>
  [[gnu::always_inline]] auto with_keys(Reader &reader, Lone lone, Use use) const {
    if (is(Shape::lone)) [[likely]] {
      return lone();
    }
    if (is(Shape::small)) {
      return use(SmallKeys(group<SmallKeys>()));
    }
    if (is(Shape::large)) {
      return use(LargeKeys(group<LargeKeys>()));
    }
    const Word read = handle();
    const Word checked = reader.is_valid() ? read : reinterpret_cast<Word>(&no_keys);
    return use(LargeKeys(typename LargeKeys::Groups(checked), &load()));
  }

  /// Calls visit(cell) for each entry.
  template <class Reader, class Visit>
  [[gnu::always_inline]] void for_each(Reader &reader, Visit visit) const {
    with_keys(
        reader, [&]() __attribute__((always_inline)) { visit(*this); },
        [&](auto keys) __attribute__((always_inline)) { keys.for_each(visit); });
  }

private:
  alignas(LargeKeys::Groups::alignment) static constexpr typename LargeKeys::Group no_keys{};
};

} // namespace assoc::dense
