// The generic table, and the map that is built from it, each beside a standard container. They
// serve a fuzz target and the property tests.
#pragma once

#include <assoc/dense/detached.hpp>
#include <assoc/dense/owner_map.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

namespace assoc::dense {

/// The platform that other processors get.
struct PortablePlatform : NativePlatform {
  static constexpr bool uses_vectors = false;
};

/// Two homes and two tags in each table, however many ids there are.
template <class Base> struct Colliding : Base {
  struct Hashes {
    static Hash of_owner(Word id) { return {id % 2, id / 2 % 2 * 7}; }
    static Hash of_key(Word id) { return of_owner(id); }
  };
};

/// A set of ids in a bare Table. Each function gives whether it agreed with a std::set.
template <class Platform> class SetOracle {
  struct alignas(64) Group {
    TagRow<Platform, 12> tags;
    std::array<Word, 12> ids;
  };
  using Ids = Table<Platform, Group>;

public:
  explicit SetOracle(std::size_t groups = 1) { rebuild(groups); }

  bool insert(Word id) {
    if (find(id)) {
      return expected_.contains(id);
    }
    if (load.spare == 0) {
      rebuild(Ids::groups_for(load.size));
    }
    add(id);
    return expected_.insert(id).second;
  }

  bool erase(Word id) {
    const auto slot = find(id);
    if (slot) {
      Ids::erase(slot, &load);
    }
    return expected_.erase(id) == (slot ? 1 : 0);
  }

  /// Also checks the counts, by the table's second invariant.
  [[nodiscard]] bool holds_the_same() const {
    std::multiset<Word> seen;
    table().for_each([&](auto slot) { seen.insert(slot.group->ids[slot.lane]); });
    std::size_t tombstones = 0;
    for (const Group &group : groups_) {
      tombstones += group.tags.has_overflowed() ? std::popcount(group.tags.free_lanes()) : 0;
    }
    return std::ranges::equal(seen, expected_) && load.size == seen.size() &&
           load.size + tombstones + load.spare == groups_.size() * Ids::load_per_group &&
           std::ranges::all_of(expected_, [&](Word id) { return static_cast<bool>(find(id)); });
  }

  Load load{};

private:
  [[nodiscard]] Ids table() const { return Ids(handle_); }

  [[nodiscard]] typename Ids::Slot find(Word id) const {
    return table().find(Platform::Hashes::of_key(id), id, locked,
                        [id](auto slot) { return slot.group->ids[slot.lane] == id; });
  }
  void add(Word id) {
    table().insert(Platform::Hashes::of_key(id), id, &load,
                   [id](auto slot) { slot.group->ids[slot.lane] = id; });
  }
  void rebuild(std::size_t groups) {
    groups_.resize(groups);
    handle_ = Ids::create(groups_.data(), groups, load).handle();
    std::ranges::for_each(expected_, [&](Word id) { add(id); });
  }

  std::vector<Group> groups_;
  Word handle_ = 0;
  std::set<Word> expected_;
};

/// An OwnerMap. Each function gives whether it agreed with a std::map.
template <class Platform> class MapOracle {
  using Map = OwnerMap<Platform>;
  using Record = typename Map::Record;

public:
  explicit MapOracle(Heap<Platform> &heap) {
    writer_.heap = &heap;
    writer_.lock.lock();
  }
  MapOracle(const MapOracle &) = delete;
  MapOracle &operator=(const MapOracle &) = delete;
  ~MapOracle() {
    while (!expected_.empty()) {
      detach(expected_.begin()->first);
    }
    trim();
  }

  /// The value is not zero, and also decides the mode.
  bool put(Word owner, Word key, Word value) {
    const bool agreed = agrees_on(owner, key);
    const auto found = [&](Record, auto, auto cell) {
      return Map::replace(cell, entry_for(value), writer_), true;
    };
    const auto absent = [&](Record record, auto keys) {
      return map.add(owner, record, keys, key, entry_for(value), writer_);
    };
    expected_[owner][key] = value;
    return map.find(owner, key, locked, found, absent) && agreed;
  }

  bool erase(Word owner, Word key) {
    const bool agreed = agrees_on(owner, key);
    map.find(
        owner, key, locked,
        [&](Record record, auto keys, auto cell) { map.erase(record, keys, cell, writer_); },
        [](Record, auto) {});
    if (expected_[owner].erase(key); expected_[owner].empty()) {
      expected_.erase(owner);
    }
    return agreed;
  }

  bool detach(Word owner) {
    std::multiset<Word> held;
    for (const auto &[key, value] : expected_[owner]) {
      if (entry_for(value).holds_reference()) {
        held.insert(value);
      }
    }
    expected_.erase(owner);
    Detached<Platform, large_width> entries;
    if (const Record record = map.owners.find(owner, locked)) {
      entries.detach(map, record, writer_);
    }
    std::multiset<Word> given;
    while (const void *value = entries.take(*writer_.heap)) {
      given.insert(reinterpret_cast<Word>(value));
    }
    return given == held;
  }

  /// Put, erase or detach, by a number from 0 to 3. Half are puts, each of a new value.
  bool apply(unsigned operation, Word owner, Word key) {
    if (operation < 2) {
      return put(owner, key, ++last_value_);
    }
    return operation == 2 ? erase(owner, key) : detach(owner);
  }

  void trim() { map.owners.trim(writer_); }

  [[nodiscard]] bool holds_the_same() const {
    return map.owners.size() == expected_.size() &&
           std::ranges::all_of(
               expected_, [&](const auto &pair) { return holds_exactly(pair.first, pair.second); });
  }

  Map map;

private:
  static Entry entry_for(Word value) { return {value, static_cast<Mode>(value % 8)}; }

  [[nodiscard]] bool agrees_on(Word owner, Word key) const {
    const bool has_record = static_cast<bool>(map.owners.find(owner, locked));
    const auto keys = expected_.find(owner);
    Entry entry;
    if (keys == expected_.end()) {
      return !has_record;
    }
    if (!map.read(owner, key, locked, entry)) {
      return has_record && !keys->second.contains(key);
    }
    return keys->second.contains(key) && entry.value == keys->second.at(key) &&
           entry.mode == entry_for(entry.value).mode;
  }

  [[nodiscard]] bool holds_exactly(Word owner, const std::map<Word, Word> &keys) const {
    std::multimap<Word, Word> seen;
    if (const Record record = map.owners.find(owner, locked)) {
      record.for_each(locked, [&](auto cell) { seen.emplace(cell.key(), cell.read().value); });
    }
    return std::ranges::equal(seen, keys) && std::ranges::all_of(keys, [&](const auto &pair) {
             return agrees_on(owner, pair.first);
           });
  }

  Writer<Platform> writer_;
  Word last_value_ = 0;
  std::map<Word, std::map<Word, Word>> expected_;
};

} // namespace assoc::dense
