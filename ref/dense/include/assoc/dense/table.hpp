// The DenseMap: one open-addressing table with tombstones, for both owners and keys.
//
// A table is 2^n groups. Each group is a row of one-byte tags, and then a lane of payload for each:
//
//     group 0                          group 1
//   | 5c 00 e1 00 .. overflowed=0 |  | 17 9a 00 44 .. overflowed=1 |  ...
//   | A  -  B  -  ..              |  | C  D  -  E  ..              |
//                                            ^ a tombstone
//
// An id's hash gives it a home group and a tag. A search compares the tag with the whole row at
// once, and looks at the payload only where it matches, so it nearly always reads one row and one
// lane. A free lane has the tag zero, so no id is reserved as a marker.
//
// An insertion that finds a group full marks it as overflowed and goes on to another, along a path
// that depends on the id. A search stops at the first group without the mark. The mark is never
// taken off, so the free lanes of such a group are tombstones: an insertion may reuse them, but
// they count as load. When the load reaches its limit, the table's user builds a new table. Nothing
// ever moves within one, which is what lets readers search it with no lock.
//
// Invariants:
//   1. Each id has at most one lane, and every group before that one on its path has overflowed.
//   2. size + tombstones + spare is the table's limit, which is below its number of lanes. So some
//      group has not overflowed, and every search ends.
#pragma once

#include <assoc/dense/hash.hpp>
#include <assoc/dense/tag_row.hpp>

#include <bit>
#include <cassert>
#include <cstddef>
#include <cstdint>

namespace assoc::dense {

/// A table's counts. A table of one group may do without them, and then fills up completely.
struct Load {
  std::uint32_t size;
  std::uint32_t spare; // How many more lanes may come to hold an id or a tombstone.
};

/// A view of the groups. A Group starts with `tags`, a TagRow, and the rest is its user's.
template <class Platform, class Group> class Table {
public:
  /// A lane, or none.
  struct Slot {
    Group *group = nullptr;
    std::size_t lane = 0;
    explicit operator bool() const { return group != nullptr; }
  };

  static constexpr std::size_t load_per_group = 9;
  /// The groups of a table that has a handle are aligned to this, which leaves room for n.
  static constexpr Word alignment = 64;

  explicit Table(Group &only) : groups_(&only), mask_(0) {}
  /// A handle is the groups' address plus n. One store of it publishes a whole table.
  explicit Table(Word handle)
      : groups_(reinterpret_cast<Group *>(handle & ~(alignment - 1))),
        mask_((std::size_t{1} << (handle % alignment)) - 1) {}

  /// How many groups take `size` ids and leave room for more.
  static std::size_t groups_for(std::size_t size) {
    return std::bit_ceil((size / (load_per_group - 1)) + 1);
  }

  /// Makes an empty table in `memory`.
  static Table create(void *memory, std::size_t groups, Load &load) {
    assert(reinterpret_cast<Word>(memory) % alignment == 0 && std::has_single_bit(groups));
    const Table table(reinterpret_cast<Word>(memory) + std::countr_zero(groups));
    for (std::size_t index = 0; index < groups; ++index) {
      table.groups_[index].tags.reset();
    }
    Platform::store(load.size, 0);
    Platform::store(load.spare, groups * load_per_group);
    return table;
  }

  [[nodiscard]] Word handle() const {
    return reinterpret_cast<Word>(groups_) + std::countr_one(mask_);
  }
  [[nodiscard]] Group *groups() const { return groups_; }
  [[nodiscard]] std::size_t group_count() const { return mask_ + 1; }

  [[nodiscard]] Group &home_of(Hash hash) const { return groups_[hash.home & mask_]; }

  /// The slot for which has_id(slot) is true. None may also mean that the reader said to stop.
  template <class Reader, class HasId>
  [[nodiscard, gnu::always_inline]] Slot find(Hash hash, Word id, Reader &reader,
                                              HasId has_id) const {
    Slot found;
    probe(hash, id, [&](Group &group) __attribute__((always_inline)) {
      for (unsigned lanes = group.tags.candidates(hash.byte); lanes != 0; lanes &= lanes - 1) {
        if (const Slot slot = first_of(group, lanes); has_id(slot)) [[likely]] {
          found = slot;
          return true;
        }
        if (!reader.may_go_on()) {
          return true;
        }
      }
      return !group.tags.has_overflowed() || !reader.may_go_on();
    });
    return found;
  }

  /// Calls fill(slot) on a free lane, and then shows that lane to readers.
  /// REQUIRES: the id is absent, and there is a spare lane or, with no `load`, a free one.
  template <class Fill>
  [[gnu::always_inline]] void insert(Hash hash, Word id, Load *load, Fill fill) const {
    assert(load != nullptr ? load->spare != 0 : groups_->tags.free_lanes() != 0);
    probe(hash, id, [&](Group &group) __attribute__((always_inline)) {
      const unsigned lanes = group.tags.free_lanes();
      if (lanes == 0) [[unlikely]] {
        group.tags.mark_overflowed();
        return false;
      }
      const Slot slot = first_of(group, lanes);
      count(group, load, 1);
      fill(slot);
      group.tags.use(slot.lane, hash.byte);
      return true;
    });
  }

  [[gnu::always_inline]] static void erase(Slot slot, Load *load) {
    assert((slot.group->tags.used_lanes() >> slot.lane) % 2 == 1);
    count(*slot.group, load, -1);
    slot.group->tags.free(slot.lane);
  }

  /// Calls visit(slot) for each lane in use.
  template <class Visit> [[gnu::always_inline]] void for_each(Visit visit) const {
    for (std::size_t index = 0; index <= mask_; ++index) {
      for (unsigned lanes = groups_[index].tags.used_lanes(); lanes != 0; lanes &= lanes - 1) {
        visit(first_of(groups_[index], lanes));
      }
    }
  }

  /// A lane in use in the first group from `index` on that has one. `index` is left at that group.
  [[nodiscard]] Slot any_from(std::uint32_t &index) const {
    for (; index <= mask_; ++index) {
      if (const unsigned lanes = groups_[index].tags.used_lanes(); lanes != 0) {
        return first_of(groups_[index], lanes);
      }
    }
    return {};
  }

private:
  /// The one probe loop: it follows an id's path until is_last(group).
  template <class IsLast>
  [[gnu::always_inline]] void probe(Hash hash, Word id, IsLast is_last) const {
    std::uint64_t state = 0;
    for (std::size_t index = hash.home; !is_last(groups_[index & mask_]); index = state >> 32) {
      state = next_probe(state, id);
    }
  }

  static Slot first_of(Group &group, unsigned lanes) {
    return {&group, static_cast<unsigned>(__builtin_ctz(lanes))};
  }

  /// In a group that has overflowed, a lane goes between an id and a tombstone, and stays load.
  [[gnu::always_inline]] static void count(const Group &group, Load *load, int added) {
    if (load != nullptr) {
      Platform::store(load->size, load->size + added);
      Platform::store(load->spare, load->spare - (group.tags.has_overflowed() ? 0 : added));
    }
  }

  Group *groups_;
  std::size_t mask_;
};

} // namespace assoc::dense
