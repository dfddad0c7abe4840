// The table beside a std::map, for a fuzz target and for property tests.
#pragma once

#include <assoc/dense/table.hpp>

#include <cstdint>
#include <map>

namespace assoc::dense {

/// The platform that other processors get.
struct PortablePlatform : NativePlatform {
  using Tags = PortableTags<NativePlatform>;
};

/// Four homes and four tags, however many ids there are.
struct CollidingHash {
  std::uint32_t operator()(Word id) const {
    return static_cast<std::uint32_t>(id % 4) * 0x55555555U;
  }
};

/// Each function gives whether the table agreed with the map.
template <class Platform, class Hash> class TableOracle {
public:
  explicit TableOracle(Heap<Platform> &heap) : heap_(heap) {}
  TableOracle(const TableOracle &) = delete;
  TableOracle &operator=(const TableOracle &) = delete;
  ~TableOracle() { table_.destroy(heap_); }

  bool put(Word id, Word value) {
    const bool agreed = find(id);
    const auto place = map_.contains(id) ? table_.find(id) : table_.insert(id, heap_);
    Platform::store(place.word(0), value);
    Platform::store(place.kind(), static_cast<std::uint8_t>(value));
    map_[id] = value;
    return agreed && is_well_sized();
  }

  bool erase(Word id) {
    const bool agreed = find(id);
    if (const auto place = table_.find(id)) {
      table_.erase(place, heap_);
    }
    map_.erase(id);
    return agreed && is_well_sized();
  }

  [[nodiscard]] bool find(Word id) const {
    const auto place = table_.find(id);
    const auto expected = map_.find(id);
    if (expected == map_.end()) {
      return !place;
    }
    return place && place.word(0) == expected->second &&
           place.kind() == static_cast<std::uint8_t>(expected->second);
  }

  [[nodiscard]] bool holds_the_same() const {
    std::map<Word, Word> seen;
    std::size_t visits = 0;
    for (std::size_t index = 0; const auto place = table_.next_from(index); ++visits) {
      seen[place.id()] = place.word(0);
    }
    return seen == map_ && visits == map_.size() &&
           std::ranges::all_of(map_, [&](const auto &pair) { return find(pair.first); });
  }

  [[nodiscard]] const Table<Platform, 1, Hash> &table() const { return table_; }

private:
  /// Neither crowded, tombstones included, nor much larger than it need be.
  [[nodiscard]] bool is_well_sized() const {
    const std::size_t capacity = table_.capacity();
    return table_.size() == map_.size() &&
           (capacity <= group_width || (8 * (table_.size() + table_.tombstones()) <= 7 * capacity &&
                                        4 * table_.size() >= capacity));
  }

  Heap<Platform> &heap_;
  Table<Platform, 1, Hash> table_;
  std::map<Word, Word> map_;
};

} // namespace assoc::dense
