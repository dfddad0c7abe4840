#pragma once

#include <assoc/dense/owner_map.hpp>

#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>

namespace assoc::dense {

/// The references that erased records held, which their holder takes one by one with no lock. It is
/// a stack of items, each a value or a whole external table. It needs no memory from the heap.
template <class Platform, std::size_t Capacity> class Detached {
  using Map = OwnerMap<Platform>;
  using Record = typename Map::Record;

public:
  /// How many items the record, which may be none, would add.
  static std::size_t items_in(Record record) {
    if (!record || record.is(Shape::external)) {
      return record ? 1 : 0;
    }
    std::size_t count = 0;
    record.for_each(locked, [&](auto cell) { count += cell.read().mode & holds_bit; });
    return count;
  }

  /// Erases the record, and keeps its references. REQUIRES: the lock, and room for the items.
  [[gnu::always_inline]] void detach(Map &map, Record record, typename Map::Writer &writer) {
    assert(count_ + items_in(record) <= Capacity);
    std::size_t count = count_;
    if (record.is(Shape::external)) {
      tables_ |= 1U << count;
      items_[count++] = record.handle();
    }
    map.owners.erase(record, writer, [&](Entry entry) __attribute__((always_inline)) {
      if (entry.holds_reference()) {
        items_[count++] = entry.value;
      }
    });
    count_ = count;
  }

  /// Null when none is left.
  [[gnu::always_inline]] void *take(Heap<Platform> &heap) {
    if (tables_ != 0) [[unlikely]] {
      return take_with_tables(heap);
    }
    return take_value();
  }

private:
  void *take_value() { return count_ == 0 ? nullptr : reinterpret_cast<void *>(items_[--count_]); }

  [[gnu::noinline]] void *take_with_tables(Heap<Platform> &heap) {
    while (count_ != 0 && tables_ >> (count_ - 1) != 0) {
      const typename Map::External table(items_[count_ - 1]);
      while (const typename Map::LargeKeys::Cell cell{table.any_from(cursor_)}) {
        const Entry entry = cell.read();
        typename Map::LargeKeys(table, nullptr).erase(cell);
        if (entry.holds_reference()) {
          return entry.object();
        }
      }
      Map::free_external(table, heap);
      tables_ ^= 1U << --count_;
      cursor_ = 0;
    }
    return take_value();
  }

  std::array<Word, Capacity> items_;
  std::uint32_t cursor_ = 0; // The group that the top table has been emptied up to.
  std::uint16_t tables_ = 0; // A bit for each item that is a table. None lies above item 13.
  std::uint8_t count_ = 0;
};

} // namespace assoc::dense
