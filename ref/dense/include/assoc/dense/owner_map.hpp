#pragma once

#include <assoc/dense/entry.hpp>
#include <assoc/dense/owner_index.hpp>
#include <assoc/dense/record.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace assoc::dense {

/// Owner, then key, to entry. An owner has a record exactly while it has an entry.
///
/// Lookups take a reader, and the caller asks it once more whether the result is valid. Changes
/// need the lock, and a lookup that still stands.
template <class Platform> class OwnerMap {
public:
  using Record = dense::Record<Platform>;
  using Writer = dense::Writer<Platform>;
  using LargeKeys = typename Record::LargeKeys;
  using External = typename LargeKeys::Groups;

  OwnerIndex<Platform> owners;

  /// Gives found(record, keys, cell), or else absent(record, keys), where the record may be none.
  /// Each shape gets its own copy of both. A record with no KeyTable is its own keys and cell.
  template <class Reader, class Found, class Absent>
  [[gnu::always_inline]] auto find(Word owner, Word key, Reader &reader, Found found,
                                   Absent absent) const {
    const Record record = owners.find(owner, reader);
    if (!record) {
      return absent(record, record);
    }
    const auto lone = [&]() __attribute__((always_inline)) {
      return record.key() == key ? found(record, record, record) : absent(record, record);
    };
    return record.with_keys(reader, lone, [&](auto keys) __attribute__((always_inline)) {
      const auto cell = keys.find(key, reader);
      return cell ? found(record, keys, cell) : absent(record, keys);
    });
  }

  /// Whether the key has an entry, which then goes to `entry`.
  template <class Reader> bool read(Word owner, Word key, Reader &reader, Entry &entry) const {
    const auto found = [&](Record, auto, auto cell) { return entry = cell.read(), true; };
    return find(owner, key, reader, found, [](Record, auto) { return false; });
  }

  /// The value and the mode take two stores. The order ensures that a reader never pairs the value
  /// of an atomic entry with a mode that lets it be lent.
  template <class Cell> static void replace(Cell cell, Entry entry, Writer &writer) {
    if (entry.is_atomic()) {
      cell.set_mode(entry.mode);
      writer.lock.advance();
    }
    cell.set_value(entry.value);
    cell.set_mode(entry.mode);
  }

  /// Takes what `find` gave to `absent`. False if memory ran out.
  template <class Keys>
  bool add(Word owner, Record record, Keys keys, Word key, Entry entry, Writer &writer) {
    return add_in_place(keys, key, entry) || (record ? outgrow(record.bucket, key, entry, writer)
                                                     : owners.add(owner, key, entry, writer));
  }

  /// False if the key needs a new record.
  template <class Keys>
  [[gnu::always_inline]] static bool add_in_place(Keys keys, Word key, Entry entry) {
    if constexpr (!std::is_same_v<Keys, Record>) {
      if (keys.has_room()) [[likely]] {
        keys.add(key, entry);
        return true;
      }
    }
    return false;
  }

  /// Moves the entries of a full record, and one more, to a larger one. False if memory ran out.
  [[gnu::always_inline]] bool outgrow(Bucket *bucket, Word key, Entry entry, Writer &writer) {
    const Record record = owners.record_at(bucket);
    if (record.is(Shape::lone) && owners.has_room_for(Shape::small)) [[likely]] {
      move_to<typename Record::SmallKeys>(record, Shape::small, key, entry, writer);
      return true;
    }
    return outgrow_slowly(bucket, key, entry, writer);
  }

  /// Takes what `find` gave to `found`.
  template <class Keys, class Cell>
  [[gnu::always_inline]] void erase(Record record, Keys keys, Cell cell, Writer &writer) {
    if constexpr (!std::is_same_v<Keys, Record>) {
      keys.erase(cell);
      if (!keys.is_empty()) [[likely]] {
        if (record.is(Shape::external) && is_sparse(record)) [[unlikely]] {
          move_out(record.bucket, writer); // Without memory for a smaller table, this one stays.
        }
        return;
      }
    }
    erase_record(record.bucket, writer);
  }

  /// Frees a table that no record leads to.
  static void free_external(External table, Heap<Platform> &heap) {
    // A pointer left here would hide a leak from a checker.
    LargeKeys(table, nullptr).for_each([](auto cell) { cell.set_value(0); });
    heap.free(reinterpret_cast<std::byte *>(table.groups()), bytes_for(table.group_count()));
  }

private:
  static constexpr std::size_t least_groups = 4;
  /// Keeps the counts and the size in bytes from overflowing.
  static constexpr std::size_t most_keys =
      std::min<std::size_t>(1U << Platform::key_count_bits, SIZE_MAX / 128);

  static std::size_t bytes_for(std::size_t groups) {
    return groups * sizeof(typename LargeKeys::Group);
  }
  static bool is_sparse(Record record) {
    return record.load().size + least_groups < External(record.handle()).group_count();
  }

  template <class Keys>
  [[gnu::always_inline]] void move_to(Record old, Shape shape, Word key, Entry entry,
                                      Writer &writer) {
    const auto list = [&](auto add) __attribute__((always_inline)) {
      old.for_each(locked,
                   [&](auto cell) __attribute__((always_inline)) { add(cell.key(), cell.read()); });
      add(key, entry);
    };
    owners.reshape(old, shape, writer, [&](Record fresh) __attribute__((always_inline)) {
      Keys::start(fresh.template group<Keys>(), list);
    });
  }

  [[gnu::noinline]] bool outgrow_slowly(Bucket *bucket, Word key, Entry entry, Writer &writer) {
    Record record = owners.record_at(bucket);
    if (record.is(Shape::lone)) {
      if ((record = owners.make_room(record, Shape::small, writer))) {
        outgrow(record.bucket, key, entry, writer);
      }
    } else if (record.is(Shape::small)) {
      if ((record = owners.make_room(record, Shape::large, writer))) {
        move_to<LargeKeys>(record, Shape::large, key, entry, writer);
      }
    } else if ((record = move_out(bucket, writer))) {
      LargeKeys(External(record.handle()), &record.load()).add(key, entry);
    }
    return static_cast<bool>(record);
  }

  /// Moves the entries to a new external table with room for more. None if memory ran out.
  [[gnu::noinline]] Record move_out(Bucket *bucket, Writer &writer) {
    const Record record = owners.make_room(owners.record_at(bucket), Shape::external, writer);
    if (!record) {
      return {};
    }
    const Word old_handle = record.is(Shape::external) ? record.handle() : 0;
    const std::size_t size = old_handle != 0 ? record.load().size : large_width;
    const std::size_t groups = std::max(least_groups, External::groups_for(size));
    std::byte *block = size > most_keys ? nullptr : writer.heap->allocate(bytes_for(groups));
    if (block == nullptr) {
      return {};
    }
    owners.reshape(record, Shape::external, writer, [&](Record fresh) {
      const External table = External::create(block, groups, fresh.load());
      Platform::store(fresh.words[1], table.handle());
      const LargeKeys keys(table, &fresh.load());
      record.for_each(locked, [&](auto cell) { keys.add(cell.key(), cell.read()); });
    });
    if (old_handle != 0) {
      free_external(External(old_handle), *writer.heap);
    }
    return owners.record_at(record.bucket);
  }

  [[gnu::noinline]] void erase_record(Bucket *bucket, Writer &writer) {
    const Record record = owners.record_at(bucket);
    const Word handle = record.is(Shape::external) ? record.handle() : 0;
    owners.erase(record, writer, [](Entry) {});
    if (handle != 0) {
      free_external(External(handle), *writer.heap);
    }
  }
};

} // namespace assoc::dense
