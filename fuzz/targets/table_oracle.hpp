// A shard's tables beside a std::map, for a fuzz target and for property tests.
#pragma once

#include <assoc/dense/owner_map.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>

namespace assoc::dense {

/// The platform that other processors get.
struct PortablePlatform : NativePlatform {
  using Compare = PortableCompare<NativePlatform>;
};

/// Two homes and two tags in each table, however many ids there are.
template <class Base> struct Colliding : Base {
  struct Hashes {
    static OwnerHash of_owner(Word owner) { return {owner % 2 * 64, owner / 2 % 2 * 7}; }
    static std::uint64_t of_key(Word key) { return key % 4 * 0x4080000000000000; }
  };
};

/// Each function gives whether the tables agreed with the map.
template <class Platform> class TableOracle {
public:
  explicit TableOracle(Heap<Platform> &heap) : heap_(heap) {}
  TableOracle(const TableOracle &) = delete;
  TableOracle &operator=(const TableOracle &) = delete;
  ~TableOracle() {
    while (!expected_.empty()) {
      detach(expected_.begin()->first);
    }
    tables_.destroy(heap_);
  }

  /// The value is not zero, and also decides the kind.
  bool put(Word owner, Word key, Word value) {
    const bool agreed = agrees_on(owner, key);
    if (const auto old = tables_.find(owner, key, locked); old.entry.exists()) {
      Tables::replace(old, entry_for(value));
    } else if (old.record) {
      tables_.add_key(old.record, key, entry_for(value), heap_);
    } else {
      tables_.add_owner(owner, key, entry_for(value), heap_);
    }
    expected_[owner][key] = value;
    return agreed;
  }

  bool erase(Word owner, Word key) {
    const bool agreed = agrees_on(owner, key);
    if (const auto old = tables_.find(owner, key, locked); old.entry.exists()) {
      tables_.erase(old, heap_);
    }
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
    Detached<Platform> entries;
    if (const auto record = tables_.record_of(owner, locked)) {
      tables_.detach(record, entries, heap_);
    }
    std::multiset<Word> given;
    while (const void *value = entries.take(heap_)) {
      given.insert(reinterpret_cast<Word>(value));
    }
    return given == held;
  }

  /// One of the three above, by a number from 0 to 3. Half are puts, each of a new value.
  bool apply(unsigned operation, Word owner, Word key) {
    if (operation < 2) {
      return put(owner, key, ++last_value_);
    }
    return operation == 2 ? erase(owner, key) : detach(owner);
  }

  [[nodiscard]] bool holds_the_same() const {
    return tables_.owner_count() == expected_.size() &&
           std::ranges::all_of(
               expected_, [&](const auto &pair) { return holds_exactly(pair.first, pair.second); });
  }

private:
  using Tables = OwnerMap<Platform>;

  static Entry entry_for(Word value) { return {value, static_cast<Kind>(1 + (value % 3))}; }

  [[nodiscard]] bool agrees_on(Word owner, Word key) const {
    const auto lookup = tables_.find(owner, key, locked);
    const auto keys = expected_.find(owner);
    if (keys == expected_.end()) {
      return !lookup.record;
    }
    if (!keys->second.contains(key)) {
      return lookup.record && !lookup.entry.exists();
    }
    const Entry entry = entry_for(keys->second.at(key));
    return lookup.entry.value == entry.value && lookup.entry.kind == entry.kind;
  }

  [[nodiscard]] bool holds_exactly(Word owner, const std::map<Word, Word> &keys) const {
    std::multimap<Word, Word> seen;
    if (const auto record = tables_.record_of(owner, locked)) {
      Tables::for_each_entry(record,
                             [&](Word key, Entry entry) { seen.emplace(key, entry.value); });
    }
    return std::ranges::equal(seen, keys) && std::ranges::all_of(keys, [&](const auto &pair) {
             return agrees_on(owner, pair.first);
           });
  }

  Heap<Platform> &heap_;
  Tables tables_;
  Word last_value_ = 0;
  std::map<Word, std::map<Word, Word>> expected_;
};

} // namespace assoc::dense
