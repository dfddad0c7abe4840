#pragma once

#include <assoc/dense/heap.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/table.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace assoc::dense {

/// What a slot holds.
enum class Kind : std::uint8_t {
  assigned, // A value, possibly null, and no reference to it.
  held,     // A value and a reference, which get lends.
  atomic,   // A value and a reference; get adds another.
  keys,     // The owner's own table of keys.
};

struct Entry {
  Word value = 0;
  Kind kind = Kind::assigned;

  [[nodiscard]] void *object() const { return reinterpret_cast<void *>(value); }
  [[nodiscard]] bool holds_reference() const { return kind != Kind::assigned; }
};

enum class Change : std::uint8_t { made, added_owner, out_of_memory };

/// Owner, then key, to entry. An owner's record holds its first entry in place, and from the second
/// on points to a table of keys.
///
/// Lookups take one of the readers in readers.hpp, and ask it before they follow each pointer; the
/// caller asks once more for the result. Changes need the lock, and a lookup that still stands.
template <class Platform> class OwnerMap {
  using Owners = Table<Platform, 2>;
  using Keys = Table<Platform, 1>;

  // A record is (key, value) or, with Kind::keys, (capacity, address).
  static constexpr std::size_t key_word = 0;
  static constexpr std::size_t value_word = 1;

public:
  using Record = typename Owners::Place;

  struct Lookup {
    Record record{};
    typename Keys::Place place{}; // If the entry is in a table of keys.
    bool found = false;
    Entry entry{};
  };

  /// The references that one owner's entries held. The holder takes them one by one, with no lock.
  /// It is small because one lives on the stack for each owner in a dying chain.
  class Detached {
  public:
    Detached() = default;

    /// Null when none is left, and the memory is then freed.
    [[gnu::always_inline]] void *take(Heap<Platform> &heap) {
      return capacity_ == 0 ? reinterpret_cast<void *>(std::exchange(value_or_keys_, 0))
                            : take_from_keys(heap);
    }

  private:
    friend OwnerMap;
    explicit Detached(Record record) {
      const Entry entry = entry_in(record);
      value_or_keys_ = entry.holds_reference() ? entry.value : 0;
      if (entry.kind == Kind::keys) {
        capacity_ = static_cast<std::uint32_t>(keys_in(record).capacity());
      }
    }

    [[gnu::noinline]] void *take_from_keys(Heap<Platform> &heap) {
      const Keys keys(value_or_keys_, capacity_);
      std::size_t index = index_;
      while (const auto place = keys.next_from(index)) {
        const Entry entry = entry_in(place);
        Keys::forget(place);
        if (entry.holds_reference()) {
          index_ = static_cast<std::uint32_t>(index);
          return entry.object();
        }
      }
      keys.destroy(heap);
      *this = {};
      return nullptr;
    }

    Word value_or_keys_ = 0;
    std::uint32_t capacity_ = 0;
    std::uint32_t index_ = 0;
  };

  template <class Reader>
  [[nodiscard, gnu::always_inline]] Record record_of(Word owner, Reader &reader) const {
    const Owners all = owners();
    return reader() ? reader.find(all, owner) : Record{};
  }

  template <class Reader>
  [[nodiscard, gnu::always_inline]] Lookup find(Word owner, Word key, Reader &reader) const {
    const Record record = record_of(owner, reader);
    if (!record) {
      return {};
    }
    const Entry first = entry_in(record);
    const Word first_key = Platform::load(record.word(key_word));
    if (first.kind != Kind::keys) {
      if (first_key == key) [[likely]] {
        return {record, {}, true, first};
      }
    } else if (reader()) {
      if (const auto place = reader.find(Keys(first.value, first_key), key)) {
        return {record, place, true, entry_in(place)};
      }
    }
    return {record};
  }

  /// False until the first entry, which spares most shards a look at their system entries.
  [[nodiscard]] bool ever_used() const { return Platform::load(capacity_) != 0; }

  [[gnu::always_inline]] static void replace(const Lookup &found, Entry entry) {
    Platform::store(found.place ? value_in(found.place) : value_in(found.record), entry.value);
    // The kind shares a cache line with tags, which is worth keeping clean.
    if (found.entry.kind != entry.kind) [[unlikely]] {
      Platform::store(found.place ? found.place.kind() : found.record.kind(),
                      static_cast<std::uint8_t>(entry.kind));
    }
  }

  /// For a key that was not found. `record` is the owner's, if it has one.
  [[gnu::always_inline]] Change add(Record record, Word owner, Word key, Entry entry,
                                    Heap<Platform> &heap) {
    if (record) {
      return add_key(record, key, entry, heap);
    }
    Owners all = owners();
    if (record = all.insert(owner, heap); !record) [[unlikely]] {
      return Change::out_of_memory;
    }
    publish(all);
    Platform::store(record.word(key_word), key);
    write(record, entry);
    return Change::added_owner;
  }

  /// The record goes with its last key.
  [[gnu::always_inline]] void erase(const Lookup &found, Heap<Platform> &heap) {
    if (found.place) {
      Keys keys = keys_in(found.record);
      keys.erase(found.place, heap);
      if (!keys.empty()) {
        point_to(found.record, keys);
        return;
      }
      keys.destroy(heap);
    }
    erase_record(found.record, heap);
  }

  [[gnu::always_inline]] Detached detach(Record record, Heap<Platform> &heap) {
    if (!record) {
      return {};
    }
    const Detached entries(record);
    erase_record(record, heap);
    return entries;
  }

  /// Calls visit(key, entry) for each of an owner's entries.
  template <class Visit> static void for_each_entry(Record record, Visit visit) {
    if (entry_in(record).kind != Kind::keys) {
      visit(Platform::load(record.word(key_word)), entry_in(record));
      return;
    }
    std::size_t index = 0;
    while (const auto place = keys_in(record).next_from(index)) {
      visit(place.id(), entry_in(place));
    }
  }

  [[nodiscard]] std::size_t owner_count() const { return owners().size(); }

  /// Some owner, of which there must be one. Reusing `cursor` makes a run of calls linear.
  [[nodiscard]] Word any_owner(std::size_t &cursor) const {
    for (;; cursor = 0) {
      if (const Record record = owners().next_from(cursor)) {
        return record.id();
      }
    }
  }

private:
  [[nodiscard]] Owners owners() const {
    return {Platform::load(address_), Platform::load(capacity_)};
  }

  void publish(Owners all) {
    Platform::store(address_, all.address());
    Platform::store(capacity_, all.capacity());
  }

  [[gnu::always_inline]] void erase_record(Record record, Heap<Platform> &heap) {
    Owners all = owners();
    all.erase(record, heap);
    publish(all);
  }

  static Word &value_in(Record record) { return record.word(value_word); }
  static Word &value_in(typename Keys::Place place) { return place.word(0); }

  template <class Place> static Entry entry_in(Place place) {
    return {Platform::load(value_in(place)), Kind{Platform::load(place.kind())}};
  }

  template <class Place> static void write(Place place, Entry entry) {
    Platform::store(value_in(place), entry.value);
    Platform::store(place.kind(), static_cast<std::uint8_t>(entry.kind));
  }

  static Keys keys_in(Record record) {
    return {Platform::load(record.word(value_word)), Platform::load(record.word(key_word))};
  }

  static void point_to(Record record, Keys keys) {
    Platform::store(record.word(key_word), keys.capacity());
    write(record, {keys.address(), Kind::keys});
  }

  [[gnu::always_inline]] static Change add_key(Record record, Word key, Entry entry,
                                               Heap<Platform> &heap) {
    const Entry first = entry_in(record);
    Keys keys = first.kind == Kind::keys ? keys_in(record) : Keys{};
    const auto place = keys.insert(key, heap);
    if (!place) [[unlikely]] {
      return Change::out_of_memory;
    }
    write(place, entry);
    if (first.kind != Kind::keys) {
      // The smallest table has room for both.
      write(keys.insert(Platform::load(record.word(key_word)), heap), first);
    }
    point_to(record, keys);
    return Change::made;
  }

  Word address_ = Owners{}.address();
  Word capacity_ = 0;
};

} // namespace assoc::dense
