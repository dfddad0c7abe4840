// The DenseMap: an open-addressing table with tombstones, from one word to a few words and a byte.
//
//   ... slot 1 | slot 0 | size, tombstones | 16 tags, 16 kinds | 16 tags, 16 kinds ...
//                                          ^ control
//
// A slot's tag says whether it is empty, a tombstone, or in use, and then holds a byte of its hash.
// No id is reserved. A lookup starts at its home group, compares sixteen tags at once, and goes on
// to the next group only if this one has no empty slot. So an erase leaves a tombstone only in a
// group with no empty slot, and tombstones count as load until a rehash drops them.
//
// Slots lie below `control` and groups above it, so that finding either needs no capacity.
// Capacities are 4, 8, or any multiple of 16: growing by half wastes less memory than doubling.
//
// One writer at a time. Lookups may race it: they end, and stay inside readable memory, whatever
// the table holds, but their result means nothing until the caller has validated it.
#pragma once

#include <assoc/dense/group.hpp>
#include <assoc/dense/heap.hpp>
#include <assoc/dense/platform.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace assoc::dense {

struct MultiplicativeHash {
  std::uint32_t operator()(Word id) const {
    return static_cast<std::uint32_t>((id * std::uint64_t{0x9e3779b97f4a7c15}) >> 32);
  }
};

/// A handle: copies refer to the same slots, and a change of capacity outdates all but one.
template <class Platform, std::size_t PayloadWords, class Hash = MultiplicativeHash> class Table {
  struct Slot {
    Word id;
    std::array<Word, PayloadWords> payload;
  };
  struct Counts {
    std::uint32_t size;
    std::uint32_t tombstones;
  };
  using Group = typename Platform::Group;

public:
  static constexpr std::size_t min_capacity = 4;

  /// A slot in use, or none.
  class Place {
  public:
    Place() = default;
    explicit operator bool() const { return slot_ != nullptr; }
    [[nodiscard]] Word id() const { return Platform::load(slot_->id); }
    [[nodiscard]] Word &word(std::size_t index) const { return slot_->payload[index]; }
    [[nodiscard]] std::uint8_t &kind() const { return tags_[group_width + lane_]; }

  private:
    friend Table;
    Place(Slot *slot, std::uint8_t *tags, std::size_t lane)
        : slot_(slot), tags_(tags), lane_(lane) {}

    Slot *slot_ = nullptr;
    std::uint8_t *tags_ = nullptr;
    std::size_t lane_ = 0;
  };

  Table() = default;
  Table(Word control, Word capacity)
      : control_(reinterpret_cast<std::uint8_t *>(control)), capacity_(capacity) {}

  [[nodiscard]] Word control() const { return reinterpret_cast<Word>(control_); }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] std::size_t size() const { return Platform::load(counts().size); }
  [[nodiscard]] std::size_t tombstones() const { return Platform::load(counts().tombstones); }

  [[nodiscard, gnu::always_inline]] Place find(Word id) const {
    const std::uint32_t hash = Hash{}(id);
    const std::size_t home = home_of(hash);
    std::size_t first = home;
    do {
      const Group group(tags_at(first));
      for (unsigned lanes = group.matching(repeated_tags[hash % 256]); lanes != 0;
           lanes &= lanes - 1) {
        const Place place = place_at(first, std::countr_zero(lanes));
        if (place.id() == id) [[likely]] {
          return place;
        }
      }
      if (group.empty() != 0) [[likely]] {
        break;
      }
      first = next_group(first);
    } while (first != home);
    return {};
  }

  /// The first slot in use from `index` on, after which `index` is left.
  [[nodiscard]] Place next_from(std::size_t &index) const {
    for (; index < capacity_; ++index) {
      const Place place = place_at(index - (index % group_width), index % group_width);
      if (Platform::load(place.tags_[place.lane_]) > tombstone_tag) {
        ++index;
        return place;
      }
    }
    return {};
  }

  /// Adds an id that is absent, leaving the payload to the caller. None if memory ran out.
  [[gnu::always_inline]] Place insert(Word id, Heap<Platform> &heap) {
    if (size() + tombstones() >= load_limit() && !resize(size() + 1, heap)) [[unlikely]] {
      return {};
    }
    Platform::store(counts().size, size() + 1);
    return claim(id);
  }

  /// Never fails: without memory for a smaller table, this one stays.
  [[gnu::always_inline]] void erase(Place place, Heap<Platform> &heap) {
    const bool on_a_probe_path = capacity_ > group_width && Group(place.tags_).empty() == 0;
    Platform::store(place.tags_[place.lane_], on_a_probe_path ? tombstone_tag : empty_tag);
    if (on_a_probe_path) {
      Platform::store(counts().tombstones, tombstones() + 1);
    }
    forget(place);
    const std::size_t left = size() - 1;
    Platform::store(counts().size, left);
    if (left < capacity_ / 4 && capacity_ > min_capacity) [[unlikely]] {
      resize(left, heap);
    }
  }

  /// Frees the slots, and so outdates every handle.
  void destroy(Heap<Platform> &heap) const {
    if (capacity_ != 0) {
      heap.free(reinterpret_cast<std::byte *>(&counts()) - (capacity_ * sizeof(Slot)),
                bytes_for(capacity_));
    }
  }

  /// Clears a slot's last word, so that a stale pointer there hides no leak from a leak checker.
  static void forget(Place place) { Platform::store(place.word(PayloadWords - 1), 0); }

private:
  /// Counts and one empty group, so that a table with no slots needs no special case.
  alignas(8) static constexpr std::array<std::uint8_t, sizeof(Counts) + group_width> no_slots{};
  /// Keeps the counts and the byte size from overflowing.
  static constexpr std::size_t max_size = std::min<std::size_t>(1U << 30, SIZE_MAX / 128);

  static std::size_t capacity_for(std::size_t size) {
    if (size <= group_width) {
      return std::max(min_capacity, std::bit_ceil(size));
    }
    return ((size * 12 / 7) + group_width - 1) / group_width * group_width;
  }

  static std::size_t bytes_for(std::size_t capacity) {
    const std::size_t control_bytes = capacity < group_width ? group_width + 8 : 2 * capacity;
    return (capacity * sizeof(Slot)) + sizeof(Counts) + control_bytes;
  }

  /// One group has no probe paths to keep short, so it may fill up.
  [[nodiscard]] std::size_t load_limit() const {
    return capacity_ <= group_width ? capacity_ : capacity_ - (capacity_ / 8);
  }

  [[nodiscard]] Counts &counts() const { return reinterpret_cast<Counts *>(control_)[-1]; }
  [[nodiscard]] std::uint8_t *tags_at(std::size_t first) const { return control_ + (2 * first); }

  [[nodiscard]] Place place_at(std::size_t first, std::size_t lane) const {
    Slot *slot = reinterpret_cast<Slot *>(&counts()) - 1 - (first + lane);
    if (slot == nullptr) {
      __builtin_unreachable();
    }
    return {slot, tags_at(first), lane};
  }

  [[nodiscard]] std::size_t home_of(std::uint32_t hash) const {
    return static_cast<std::size_t>((std::uint64_t{hash} * capacity_) >> 32) & ~(group_width - 1);
  }

  [[nodiscard]] std::size_t next_group(std::size_t first) const {
    return first + group_width < capacity_ ? first + group_width : 0;
  }

  [[gnu::always_inline]] Place claim(Word id) {
    const std::uint32_t hash = Hash{}(id);
    for (std::size_t first = home_of(hash);; first = next_group(first)) {
      if (const unsigned lanes = Group(tags_at(first)).unused(); lanes != 0) [[likely]] {
        const Place place = place_at(first, std::countr_zero(lanes));
        if (Platform::load(place.tags_[place.lane_]) == tombstone_tag) [[unlikely]] {
          Platform::store(counts().tombstones, tombstones() - 1);
        }
        Platform::store(place.tags_[place.lane_],
                        static_cast<std::uint8_t>(repeated_tags[hash % 256]));
        Platform::store(place.slot_->id, id);
        return place;
      }
    }
  }

  [[gnu::always_inline]] bool resize(std::size_t size, Heap<Platform> &heap) {
    const Table resized = rehashed(*this, size, heap);
    if (resized.capacity_ != 0) {
      *this = resized;
    }
    return resized.capacity_ != 0;
  }

  /// Moves `old` into a new table fit for `size` entries. Without memory, one with no slots.
  [[gnu::noinline]] static Table rehashed(Table old, std::size_t size, Heap<Platform> &heap) {
    const std::size_t capacity = capacity_for(size);
    std::byte *block = size > max_size ? nullptr : heap.allocate(bytes_for(capacity));
    if (block == nullptr) {
      return {};
    }
    Table fresh(reinterpret_cast<Word>(block + (capacity * sizeof(Slot)) + sizeof(Counts)),
                capacity);
    Platform::store(fresh.counts().size, old.size());
    Platform::store(fresh.counts().tombstones, 0);
    for (std::size_t first = 0; first < capacity; first += group_width) {
      auto *tag_words = reinterpret_cast<std::uint64_t *>(fresh.tags_at(first));
      Platform::store(tag_words[0], 0);
      Platform::store(tag_words[1], 0);
    }
    std::size_t index = 0;
    while (const Place from = old.next_from(index)) {
      const Place to = fresh.claim(from.id());
      for (std::size_t word = 0; word < PayloadWords; ++word) {
        Platform::store(to.word(word), Platform::load(from.word(word)));
      }
      Platform::store(to.kind(), Platform::load(from.kind()));
      forget(from);
    }
    old.destroy(heap);
    return fresh;
  }

  std::uint8_t *control_ = const_cast<std::uint8_t *>(no_slots.data()) + sizeof(Counts);
  std::size_t capacity_ = 0;
};

} // namespace assoc::dense
