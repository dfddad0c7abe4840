// The DenseMap: an open-addressing table with tombstones, from one word to a few words and a byte.
//
//   size, tombstones | 16 tags, 16 kinds, 16 slots | 16 tags, 16 kinds, 16 slots | ...
//
// A slot's tag says whether it is empty, a tombstone, or in use, and then holds a byte of its hash.
// No id is reserved. A lookup starts at its home group, compares sixteen tags at once, and goes on
// to the next group only if this one has no empty slot. So an erase leaves a tombstone only in a
// group with no empty slot, and tombstones count as load until a rehash drops them.
//
// The hash, scaled to the capacity, picks a slot. An id goes there or just after if it can, so a
// lookup fetches that slot while it waits for the tags. The tag is the id's place within its group,
// which keeps the tags of evenly spaced addresses apart.
//
// The capacity is 4 or any multiple of 16: growing by half wastes less memory than doubling. A
// table of one group has no probe paths, so it needs no tombstones or counts, and may fill up.
//
// One writer at a time. Lookups may race it: they end, and stay inside readable memory, whatever
// the table holds, but their result means nothing until the caller has validated it.
#pragma once

#include <assoc/dense/heap.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/tags.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace assoc::dense {

struct MultiplicativeHash {
  /// Sixteen times the multiplier is the golden ratio, since objects lie multiples of 16 apart.
  std::uint32_t operator()(Word id) const {
    return static_cast<std::uint32_t>((id * std::uint64_t{0x69e3779b97f4a7c1}) >> 32);
  }
};

/// A handle: copies refer to the same slots, and a change of capacity outdates all but one.
template <class Platform, std::size_t PayloadWords, class Hash = MultiplicativeHash> class Table {
  using Tags = typename Platform::Tags;

  struct Slot {
    Word id;
    std::array<Word, PayloadWords> payload;
  };
  struct Group {
    std::uint8_t tags[group_width];  // NOLINT(*-avoid-c-arrays): the smallest table ends early,
    std::uint8_t kinds[group_width]; // NOLINT(*-avoid-c-arrays): so there is no whole object here.
    Slot slots[group_width];         // NOLINT(*-avoid-c-arrays)
  };
  struct Counts {
    std::uint32_t size;
    std::uint32_t tombstones;
  };

public:
  static constexpr std::size_t min_capacity = 4;

  /// A slot in use, or none.
  class Place {
  public:
    Place() = default;
    explicit operator bool() const { return group_ != nullptr; }
    [[nodiscard]] Word id() const { return Platform::load(group_->slots[lane_].id); }
    [[nodiscard]] Word &word(std::size_t index) const {
      return group_->slots[lane_].payload[index];
    }
    [[nodiscard]] std::uint8_t &kind() const { return group_->kinds[lane_]; }

  private:
    friend Table;
    Place(Group &group, std::size_t lane) : group_(&group), lane_(lane) {}

    Group *group_ = nullptr;
    std::size_t lane_ = 0;
  };

  Table() = default;
  Table(Word address, Word capacity)
      : groups_(reinterpret_cast<Group *>(address)), capacity_(capacity) {}

  [[nodiscard]] Word address() const { return reinterpret_cast<Word>(groups_); }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] bool empty() const { return is_small() ? used_lanes(*groups_) == 0 : size() == 0; }
  [[nodiscard]] std::size_t size() const {
    return is_small() ? std::popcount(used_lanes(*groups_)) : Platform::load(counts().size);
  }
  [[nodiscard]] std::size_t tombstones() const {
    return is_small() ? 0 : Platform::load(counts().tombstones);
  }

  /// Tries only the first likely slot, which nearly always settles it, and else gives `unsure()`.
  /// With no loop and no call, a caller can keep everything in registers.
  template <class Unsure>
  [[nodiscard, gnu::always_inline]] Place find(Word id, Unsure unsure) const {
    const Home home = home_of(id);
    Group &group = groups_[home.group];
    __builtin_prefetch(&group.slots[home.lane]);
    const Tags tags(group.tags);
    if (const unsigned lanes = tags.matching(home.tag); lanes != 0) [[likely]] {
      if (const Place place(group, std::countr_zero(lanes)); place.id() == id) [[likely]] {
        return place;
      }
    } else if (tags.empty() != 0) [[likely]] {
      return {};
    }
    return unsure();
  }

  [[nodiscard, gnu::always_inline]] Place find(Word id) const {
    return find(id, [&] { return search(*this, id); });
  }

  /// The first slot in use from `index` on, after which `index` is left.
  [[nodiscard]] Place next_from(std::size_t &index) const {
    for (; index < capacity_; index = (index | (group_width - 1)) + 1) {
      Group &group = groups_[index / group_width];
      if (const unsigned lanes = used_lanes(group) >> (index % group_width); lanes != 0) {
        index += std::countr_zero(lanes);
        return {group, index++ % group_width};
      }
    }
    return {};
  }

  /// Adds an id that is absent, leaving the payload to the caller. None if memory ran out.
  [[gnu::always_inline]] Place insert(Word id, Heap<Platform> &heap) {
    if (is_full() && !resize(size() + 1, heap)) [[unlikely]] {
      return {};
    }
    if (!is_small()) {
      Platform::store(counts().size, size() + 1);
    }
    return claim(id);
  }

  /// Never fails: without memory for a smaller table, this one stays.
  [[gnu::always_inline]] void erase(Place place, Heap<Platform> &heap) {
    const Tags tags(place.group_->tags);
    const bool on_a_probe_path = tags.empty() == 0 && !is_small();
    tags.store(place.group_->tags, place.lane_,
               repeated(on_a_probe_path ? tombstone_tag : empty_tag));
    forget(place);
    if (on_a_probe_path) [[unlikely]] {
      Platform::store(counts().tombstones, tombstones() + 1);
    }
    if (!is_small()) {
      Platform::store(counts().size, size() - 1);
    }
    if (is_small() ? capacity_ > min_capacity && empty() : size() < capacity_ / 4) [[unlikely]] {
      resize(size(), heap);
    }
  }

  /// Frees the slots, and so outdates every handle.
  void destroy(Heap<Platform> &heap) const {
    if (capacity_ != 0) {
      heap.free(reinterpret_cast<std::byte *>(groups_) - header_bytes(), bytes());
    }
  }

  /// Clears a slot's last word, so that a stale pointer there hides no leak from a leak checker.
  static void forget(Place place) { Platform::store(place.word(PayloadWords - 1), 0); }

private:
  struct Home {
    std::size_t group;
    std::size_t lane;
    std::uint32_t tag; // Repeated.
  };

  /// One empty group, so that a table with no slots needs no special case.
  alignas(8) static constexpr Group no_slots{};
  /// Keeps the counts and the byte size from overflowing.
  static constexpr std::size_t max_size = std::min<std::size_t>(1U << 30, SIZE_MAX / 128);

  static std::size_t capacity_for(std::size_t size) {
    const std::size_t slots = size <= group_width ? size : size * 12 / 7;
    return size <= min_capacity ? min_capacity
                                : (slots + group_width - 1) / group_width * group_width;
  }

  static unsigned used_lanes(const Group &group) { return Tags(group.tags).unused() ^ all_lanes; }

  [[nodiscard]] bool is_small() const { return capacity_ <= group_width; }
  [[nodiscard]] unsigned real_lanes() const { return (1U << std::min(capacity_, group_width)) - 1; }
  [[nodiscard]] std::size_t group_count() const {
    return (capacity_ + group_width - 1) / group_width;
  }
  [[nodiscard]] std::size_t header_bytes() const { return is_small() ? 0 : sizeof(Counts); }
  [[nodiscard]] std::size_t bytes() const {
    return header_bytes() + (group_count() * offsetof(Group, slots)) + (capacity_ * sizeof(Slot));
  }
  [[nodiscard]] Counts &counts() const { return reinterpret_cast<Counts *>(groups_)[-1]; }

  [[nodiscard]] bool is_full() const {
    return is_small() ? used_lanes(*groups_) == real_lanes()
                      : size() + tombstones() >= capacity_ - (capacity_ / 8);
  }

  [[nodiscard]] Home home_of(Word id) const {
    // Ids that come in one table's order would pile up in a smaller one that hashed alike, at a
    // cost that grows with the square of the size. So each large capacity hashes in its own way.
    if (capacity_ > 8192) [[unlikely]] {
      id *= (2 * capacity_) + 0x9e3779b9;
      id ^= id >> 19;
    }
    const std::uint64_t scaled = (std::uint64_t{Hash{}(id)} * capacity_) >> 28;
    return {static_cast<std::size_t>(scaled / 256), static_cast<std::size_t>(scaled / 16 % 16),
            repeated_tags[scaled % 256]};
  }

  [[nodiscard]] std::size_t after(std::size_t group) const {
    return group + 1 < group_count() ? group + 1 : 0;
  }

  [[gnu::noinline]] static Place search(Table table, Word id) {
    const Home home = table.home_of(id);
    std::size_t index = home.group;
    do {
      Group &group = table.groups_[index];
      const Tags tags(group.tags);
      for (unsigned lanes = tags.matching(home.tag); lanes != 0; lanes &= lanes - 1) {
        if (const Place place(group, std::countr_zero(lanes)); place.id() == id) {
          return place;
        }
      }
      index = tags.empty() != 0 ? home.group : table.after(index);
    } while (index != home.group);
    return {};
  }

  [[gnu::always_inline]] Place claim(Word id) {
    const Home home = home_of(id);
    for (std::size_t index = home.group;; index = after(index)) {
      Group &group = groups_[index];
      const Tags tags(group.tags);
      if (const unsigned lanes = tags.unused() & real_lanes(); lanes != 0) [[likely]] {
        const unsigned lane =
            (home.lane + std::countr_zero((lanes * 0x10001) >> home.lane)) % group_width;
        if (((tags.empty() >> lane) & 1) == 0) [[unlikely]] {
          Platform::store(counts().tombstones, tombstones() - 1);
        }
        tags.store(group.tags, lane, home.tag);
        Platform::store(group.slots[lane].id, id);
        return {group, lane};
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
    Table fresh(0, capacity_for(size));
    std::byte *block = size > max_size ? nullptr : heap.allocate(fresh.bytes());
    if (block == nullptr) {
      return {};
    }
    fresh.groups_ = reinterpret_cast<Group *>(block + fresh.header_bytes());
    if (!fresh.is_small()) {
      Platform::store(fresh.counts().size, old.size());
      Platform::store(fresh.counts().tombstones, 0);
    }
    for (std::size_t index = 0; index < fresh.group_count(); ++index) {
      Tags::clear(fresh.groups_[index].tags);
    }
    for (std::size_t index = 0; index < old.group_count(); ++index) {
      for (unsigned lanes = used_lanes(old.groups_[index]); lanes != 0; lanes &= lanes - 1) {
        const Place from(old.groups_[index], std::countr_zero(lanes));
        const Place to = fresh.claim(from.id());
        for (std::size_t word = 0; word < PayloadWords; ++word) {
          Platform::store(to.word(word), Platform::load(from.word(word)));
        }
        Platform::store(to.kind(), Platform::load(from.kind()));
        forget(from);
      }
    }
    old.destroy(heap);
    return fresh;
  }

  Group *groups_ = const_cast<Group *>(&no_slots);
  std::size_t capacity_ = 0;
};

} // namespace assoc::dense
