#pragma once

#include <assoc/dense/entry.hpp>
#include <assoc/dense/hash.hpp>
#include <assoc/dense/heap.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/tag_row.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace assoc::dense {

/// Key to entry, for an owner with many: open addressing over groups of fourteen.
///
///   size, spare lanes | tags, kinds, (key, value) x 14 | tags, kinds, (key, value) x 14 | ...
///
/// This is a handle: copies refer to the same groups, and a rebuild outdates all but one.
template <class Platform> class KeyTable {
  static constexpr std::size_t width = 14;
  using Tags = TagRow<Platform, width>;

  struct Slot {
    Word key;
    Word value;
  };
  struct Group {
    Tags tags;
    std::array<std::uint8_t, 16> kinds;
    std::array<Slot, width> slots;
  };

public:
  /// A lane in use, or none.
  class Place {
  public:
    Place() = default;
    explicit operator bool() const { return group_ != nullptr; }
    [[nodiscard]] Word key() const { return Platform::load(group_->slots[lane_].key); }
    [[nodiscard]] Cell<Platform> cell() const {
      return {&group_->slots[lane_].value, &group_->kinds[lane_]};
    }

  private:
    friend KeyTable;
    Place(Group &group, std::size_t lane) : group_(&group), lane_(lane) {}

    Group *group_ = nullptr;
    std::size_t lane_ = 0;
  };

  KeyTable() = default;
  KeyTable(Word address, Word group_count)
      : groups_(reinterpret_cast<Group *>(address)), group_count_(group_count) {}

  /// An empty table with room for `size` entries, or without memory a null one.
  static KeyTable make(std::size_t size, Heap<Platform> &heap) {
    // One group short of a power of two leaves room for the counts, in a slab or a run of pages.
    const std::size_t groups = size <= width ? 1 : std::bit_ceil((size / most_load) + 2) - 1;
    std::byte *block = size > most_entries ? nullptr : heap.allocate(bytes_for(groups));
    if (block == nullptr) {
      return {};
    }
    const KeyTable table(reinterpret_cast<Word>(block + sizeof(Counts)), groups);
    Platform::store(table.counts().size, 0);
    // A lone group is never passed, so it may fill up.
    Platform::store(table.counts().spare_lanes, groups == 1 ? width : groups * most_load);
    for (std::size_t index = 0; index < groups; ++index) {
      table.groups_[index].tags.reset();
    }
    return table;
  }

  void destroy(Heap<Platform> &heap) const {
    heap.free(reinterpret_cast<std::byte *>(&counts()), bytes_for(group_count_));
  }

  explicit operator bool() const { return groups_ != nullptr; }
  [[nodiscard]] Word address() const { return reinterpret_cast<Word>(groups_); }
  [[nodiscard]] std::size_t group_count() const { return group_count_; }
  [[nodiscard]] std::size_t size() const { return Platform::load(counts().size); }

  [[nodiscard]] std::size_t spare_lanes() const { return Platform::load(counts().spare_lanes); }
  [[nodiscard]] bool is_sparse() const { return size() < 2 * (group_count_ - 1); }

  template <class Reader>
  [[nodiscard, gnu::always_inline]] Place find(Word key, Reader &reader) const {
    if (!reader()) [[unlikely]] {
      return {};
    }
    const std::uint64_t hash = Platform::Hashes::of_key(key);
    for (std::uint64_t probe = hash;; probe = next_probe(probe, key)) {
      Group &group = group_for(probe);
      for (unsigned lanes = group.tags.candidates(byte_of(hash)); lanes != 0; lanes &= lanes - 1) {
        if (const Place place(group, std::countr_zero(lanes)); place.key() == key) [[likely]] {
          return place;
        }
        if (!reader.probes_on()) {
          return {};
        }
      }
      if (!group.tags.is_passed() || !reader.probes_on()) [[likely]] {
        return {};
      }
    }
  }

  /// The first place from `index` on, after which `index` is left. Start at zero.
  [[nodiscard, gnu::always_inline]] Place next_from(Word &index) const {
    for (; index / 16 < group_count_; index = (index | 15) + 1) {
      Group &group = groups_[index / 16];
      if (const unsigned lanes = group.tags.used_lanes() >> (index % 16); lanes != 0) {
        index += std::countr_zero(lanes);
        return {group, index++ % 16};
      }
    }
    return {};
  }

  /// For a key that is absent, when there is a spare lane.
  [[gnu::always_inline]] void add(Word key, Entry entry) const {
    const std::uint64_t hash = Platform::Hashes::of_key(key);
    for (std::uint64_t probe = hash;; probe = next_probe(probe, key)) {
      Group &group = group_for(probe);

      if (const std::size_t lane = group.tags.claim(byte_of(hash), counts().spare_lanes);
          lane != Tags::no_lane) [[likely]] {
        Platform::store(counts().size, size() + 1);

        Platform::store(group.slots[lane].key, key);
        Place(group, lane).cell().write(entry);
        return;
      }
    }
  }

  [[gnu::always_inline]] void erase(Place place) const {
    Platform::store(counts().size, size() - 1);
    place.group_->tags.free(place.lane_, counts().spare_lanes);
    place.cell().forget();
  }

  /// Moves the entries to a table with room for more. Without memory, gives null and moves none.
  [[nodiscard, gnu::noinline]] KeyTable rebuilt(Heap<Platform> &heap) const {
    const KeyTable fresh = make(size() + (size() / 4), heap);
    if (fresh) {
      for (Word index = 0; const Place place = next_from(index);) {
        fresh.add(place.key(), place.cell().read());
        place.cell().forget();
      }
      destroy(heap);
    }
    return fresh;
  }

private:
  struct Counts {
    std::uint32_t size;
    std::uint32_t spare_lanes;
  };

  static constexpr std::size_t most_load = 10; // For each group.
  /// Keeps the counts and the byte size from overflowing.
  static constexpr std::size_t most_entries = std::min<std::size_t>(1U << 30, SIZE_MAX / 128);

  static std::size_t bytes_for(std::size_t groups) {
    return sizeof(Counts) + (groups * sizeof(Group));
  }
  static std::size_t byte_of(std::uint64_t hash) { return static_cast<std::size_t>(hash >> 56); }

  [[nodiscard]] Counts &counts() const { return reinterpret_cast<Counts *>(groups_)[-1]; }
  [[nodiscard]] Group &group_for(std::uint64_t probe) const {
    return groups_[(std::uint64_t{static_cast<std::uint32_t>(probe >> 24)} * group_count_) >> 32];
  }

  Group *groups_ = nullptr;
  std::size_t group_count_ = 0;
};

} // namespace assoc::dense
