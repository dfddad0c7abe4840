#pragma once

#include <assoc/dense/detached.hpp>
#include <assoc/dense/entry.hpp>
#include <assoc/dense/heap.hpp>
#include <assoc/dense/key_list.hpp>
#include <assoc/dense/key_table.hpp>
#include <assoc/dense/owner_table.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/reader.hpp>

#include <cstddef>
#include <cstdint>

namespace assoc::dense {

enum class Change : std::uint8_t { made, added_owner, out_of_memory };

/// Owner, then key, to entry. As an owner gains keys, its record takes three shapes in turn:
///
///   a lone entry   its key and value; the record's Kind is the entry's
///   Kind::list     up to four entries
///   Kind::table    the group count and address of a KeyTable
///
/// Lookups take one of the readers in reader.hpp, and ask it before they follow each pointer; the
/// caller asks once more for the result. Changes need the lock, and a lookup that still stands.
template <class Platform> class OwnerMap {
  using Owners = OwnerTable<Platform>;
  using Keys = KeyTable<Platform>;

public:
  using Record = typename Owners::Record;
  using Bookmark = typename Owners::Bookmark;

  struct Lookup {
    Record record{};
    Entry entry{};                // None if the key was not found.
    Cell<Platform> cell{};        // Unless the entry is lone.
    typename Keys::Place place{}; // If it is in a table.
  };

  template <class Reader>
  [[nodiscard, gnu::always_inline]] Record record_of(Word owner, Reader &reader) const {
    return owners_.find(owner, reader);
  }
  [[nodiscard]] Record record_at(Bookmark bookmark) const { return owners_.record_at(bookmark); }

  /// Gives found(lookup) or else absent(record), where the record may be none. Each shape gets its
  /// own copy of `found`, with no test of what shape it was.
  template <class Reader, class Found, class Absent>
  [[gnu::always_inline]] auto find(Word owner, Word key, Reader &reader, Found found,
                                   Absent absent) const {
    const Record record = record_of(owner, reader);
    if (!record) {
      return absent(record);
    }
    if (is_lone(record)) [[likely]] {
      if (Platform::load(record.first()) == key) [[likely]] {
        return found(Lookup{record, lone_entry(record)});
      }
    } else if (record.kind() == Kind::list) {
      if (const auto cell = record.list().find(key)) [[likely]] {
        if (const Entry entry = cell.read(); entry.exists()) [[likely]] {
          return found(Lookup{record, entry, cell});
        }
      }
    } else if (const auto place = keys_in(record).find(key, reader)) [[likely]] {
      return found(Lookup{record, place.cell().read(), place.cell(), place});
    }
    return absent(record);
  }

  template <class Reader> [[nodiscard]] Lookup find(Word owner, Word key, Reader &reader) const {
    return find(
        owner, key, reader, [](const Lookup &lookup) { return lookup; },
        [](Record record) { return Lookup{record}; });
  }

  /// False until the first entry, which spares most shards a look at their system entries.
  [[nodiscard]] bool ever_used() const { return owners_.ever_used(); }
  [[nodiscard]] std::size_t owner_count() const { return owners_.size(); }

  [[gnu::always_inline]] static void replace(const Lookup &old, Entry entry) {
    Platform::store(old.cell ? *old.cell.value : old.record.second(), entry.value);
    // The kind may lie on another cache line, which is worth keeping clean.
    if (old.entry.kind != entry.kind) [[unlikely]] {
      old.cell ? old.cell.write(entry) : old.record.change_kind(entry.kind);
    }
  }

  [[gnu::always_inline]] Change add_owner(Word owner, Word key, Entry entry, Heap<Platform> &heap) {
    const bool fits = owners_.spare_lanes() != 0 && owners_.has_room_for(Kind::held);
    if (!fits && !owners_.rebuild(heap)) [[unlikely]] {
      return Change::out_of_memory;
    }
    const Record record = owners_.add(owner, entry.kind);
    Platform::store(record.first(), key);
    Platform::store(record.second(), entry.value);
    return Change::added_owner;
  }

  /// For a key that the record lacks.
  [[gnu::always_inline]] Change add_key(Record record, Word key, Entry entry,
                                        Heap<Platform> &heap) {
    if (is_lone(record)) {
      return make_list(record, key, entry, heap);
    }
    if (record.kind() == Kind::list) {
      return record.list().add(key, entry) ? Change::made
                                           : make_table(record.owner(), key, entry, heap);
    }
    if (keys_in(record).spare_lanes() == 0 && !rebuild_keys(record, heap)) [[unlikely]] {
      return Change::out_of_memory;
    }
    keys_in(record).add(key, entry);
    return Change::made;
  }

  /// The record goes with its last key.
  [[gnu::always_inline]] void erase(const Lookup &old, Heap<Platform> &heap) {
    if (old.place) {
      const Keys keys = keys_in(old.record);
      keys.erase(old.place);
      if (keys.size() == 0 || keys.is_sparse()) [[unlikely]] {
        shrink_keys(old.record.bookmark(), heap);
      }
      return;
    }
    if (old.cell) {
      old.cell.write({});
      if (!old.record.list().is_empty()) [[likely]] {
        return;
      }
    }
    erase_record(old.record.bookmark(), heap);
  }

  /// Erases the record, and moves its references to an empty `entries`.
  [[gnu::always_inline]] void detach(Record record, Detached<Platform> &entries,
                                     Heap<Platform> &heap) {
    if (is_lone(record)) {
      entries.keep(lone_entry(record));
    } else if (record.kind() == Kind::table) {
      entries.keep(keys_in(record));
    } else {
      record.list().for_each([&](Word /*key*/, Cell<Platform> cell) {
        entries.keep(cell.read());
        cell.forget();
      });
    }
    owners_.erase(record, heap);
  }

  /// Calls visit(key, entry) for each of an owner's entries.
  template <class Visit> static void for_each_entry(Record record, Visit visit) {
    if (is_lone(record)) {
      visit(Platform::load(record.first()), lone_entry(record));
    } else if (record.kind() == Kind::list) {
      record.list().for_each([&](Word key, Cell<Platform> cell) { visit(key, cell.read()); });
    } else {
      for (Word index = 0; const auto place = keys_in(record).next_from(index);) {
        visit(place.key(), place.cell().read());
      }
    }
  }

  /// Some owner, of which there must be one. Reusing `cursor` makes a run of calls linear.
  [[nodiscard]] Word any_owner(std::size_t &cursor) const {
    for (;; cursor = 0) {
      if (const Record record = owners_.any_from(cursor)) {
        return record.owner();
      }
    }
  }

  /// For a map with no owners, which must not be used afterwards.
  void destroy(Heap<Platform> &heap) const { owners_.destroy(heap); }

private:
  static bool is_lone(Record record) { return (Word(record.kind()) & Word(Kind::list)) == 0; }
  static Entry lone_entry(Record record) {
    return {Platform::load(record.second()), record.kind()};
  }

  static Keys keys_in(Record record) {
    return {Platform::load(record.second()), Platform::load(record.first())};
  }

  static void point_to(Record record, Keys keys) {
    Platform::store(record.first(), keys.group_count());
    Platform::store(record.second(), keys.address());
  }

  [[gnu::always_inline]] static bool rebuild_keys(Record record, Heap<Platform> &heap) {
    const Keys keys = keys_in(record).rebuilt(heap);
    if (keys) {
      point_to(record, keys);
    }
    return static_cast<bool>(keys);
  }

  [[gnu::noinline]] void erase_record(Bookmark bookmark, Heap<Platform> &heap) {
    owners_.erase(record_at(bookmark), heap);
  }

  /// Without memory for a smaller table, the old one stays.
  [[gnu::noinline]] void shrink_keys(Bookmark bookmark, Heap<Platform> &heap) {
    const Record record = record_at(bookmark);
    if (const Keys keys = keys_in(record); keys.size() == 0) {
      keys.destroy(heap);
      erase_record(bookmark, heap);
    } else {
      rebuild_keys(record, heap);
    }
  }

  [[gnu::always_inline]] Change make_list(Record record, Word key, Entry entry,
                                          Heap<Platform> &heap) {
    if (!owners_.has_room_for(Kind::list)) [[unlikely]] {
      const Word owner = record.owner();
      if (!owners_.rebuild(heap)) {
        return Change::out_of_memory;
      }
      record = record_of(owner, locked);
    }
    const Word first_key = Platform::load(record.first());
    const Entry first = lone_entry(record);
    owners_.reshape(record, Kind::list).list().start(first_key, first, key, entry);
    return Change::made;
  }

  [[gnu::noinline]] Change make_table(Word owner, Word key, Entry entry, Heap<Platform> &heap) {
    if (!owners_.has_room_for(Kind::table) && !owners_.rebuild(heap)) {
      return Change::out_of_memory;
    }
    const Keys keys = Keys::make(KeyList<Platform>::width + 1, heap);
    if (!keys) {
      return Change::out_of_memory;
    }
    const Record record = record_of(owner, locked);
    record.list().for_each([&](Word old_key, Cell<Platform> cell) {
      keys.add(old_key, cell.read());
      cell.forget();
    });
    keys.add(key, entry);
    point_to(owners_.reshape(record, Kind::table), keys);
    return Change::made;
  }

  Owners owners_;
};

} // namespace assoc::dense
