#pragma once

#include <assoc/dense/entry.hpp>
#include <assoc/dense/table.hpp>

#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>

namespace assoc::dense {

/// One owner's keys and entries, in a Table with groups of so many lanes.
template <class Platform, std::size_t Width> class KeyTable {
public:
  struct Pair {
    Word key;
    Word value;
  };
  struct Group {
    TagRow<Platform, Width> tags;
    std::array<Mode, Width> modes;
    std::array<Pair, Width> pairs;
  };
  using Groups = Table<Platform, Group>;

  /// Where an entry is kept.
  struct Cell : Groups::Slot {
    [[nodiscard]] Word key() const { return Platform::load(pair().key); }
    /// The mode comes first, which OwnerMap::replace relies on.
    [[nodiscard]] Entry read() const {
      const Mode mode = Platform::load(this->group->modes[this->lane]);
      return {Platform::load(pair().value), mode};
    }
    void set_value(Word value) const { Platform::store(pair().value, value); }
    void set_mode(Mode mode) const { Platform::store(this->group->modes[this->lane], mode); }
    void fill(Word key, Entry entry) const {
      Platform::store(pair().key, key);
      set_value(entry.value);
      set_mode(entry.mode);
    }
    [[nodiscard]] Pair &pair() const { return this->group->pairs[this->lane]; }
  };

  explicit KeyTable(Group &only) : groups_(only), load_(nullptr) {}
  KeyTable(Groups groups, Load *load) : groups_(groups), load_(load) {}

  template <class Reader>
  [[nodiscard, gnu::always_inline]] Cell find(Word key, Reader &reader) const {
    const Hash hash = Platform::Hashes::of_key(key);
    // The lane depends on the tags. Fetching ahead makes that one wait for memory and not two.
    for (std::size_t offset = 64; offset < sizeof(Group); offset += 64) {
      __builtin_prefetch(reinterpret_cast<const char *>(&groups_.home_of(hash)) + offset);
    }
    return {groups_.find(hash, key, reader, [key](auto slot) { return Cell{slot}.key() == key; })};
  }

  [[nodiscard, gnu::always_inline]] bool has_room() const {
    return load_ != nullptr ? load_->spare != 0 : groups_.groups()->tags.free_lanes() != 0;
  }
  [[nodiscard, gnu::always_inline]] bool is_empty() const {
    return load_ != nullptr ? load_->size == 0 : groups_.groups()->tags.used_lanes() == 0;
  }

  /// REQUIRES: the key is absent, and has_room().
  [[gnu::always_inline]] void add(Word key, Entry entry) const {
    groups_.insert(Platform::Hashes::of_key(key), key, load_,
                   [&](auto slot) { Cell{slot}.fill(key, entry); });
  }

  /// Makes a table of one group from the entries, eight at most, that list(add) passes to `add`. It
  /// does what adding each would, without waiting for one tag to be stored to choose the next lane.
  template <class List> [[gnu::always_inline]] static void start(Group &group, List list) {
    std::uint64_t tags = 0;
    std::size_t lane = 0;
    list([&](Word key, Entry entry) __attribute__((always_inline)) {
      assert(lane < Width && lane < sizeof(tags));
      Cell{{&group, lane}}.fill(key, entry);
      tags |= std::uint64_t{tag_for[Platform::Hashes::of_key(key).byte] & 0xff} << (8 * lane++);
    });
    group.tags.reset(tags);
  }

  [[gnu::always_inline]] void erase(Cell cell) const {
    Groups::erase(cell, load_);
    cell.set_value(0); // A pointer left here would hide a leak from a checker.
  }

  /// Calls visit(cell) for each entry.
  template <class Visit> [[gnu::always_inline]] void for_each(Visit visit) const {
    groups_.for_each([&](auto slot) __attribute__((always_inline)) { visit(Cell{slot}); });
  }

private:
  Groups groups_;
  Load *load_;
};

} // namespace assoc::dense
