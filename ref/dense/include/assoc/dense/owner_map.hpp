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

/// Owner, then key, to entry. An owner's record holds its first entry in place, and from the second
/// on points to a table of keys.
template <class Platform> class OwnerMap {
  using Owners = Table<Platform, 2>;
  using Keys = Table<Platform, 1>;
  using Record = typename Owners::Place;

  // A record is (key, value) or, with Kind::keys, (capacity, control).
  static constexpr std::size_t key_word = 0;
  static constexpr std::size_t value_word = 1;

public:
  /// The references that one owner's entries held. The holder takes them one by one, with no lock.
  /// It is small because one lives on the stack for each owner in a dying chain.
  class Detached {
  public:
    Detached() = default;

    /// Null when none is left, and the memory is then freed.
    [[gnu::always_inline]] void *take(Heap<Platform> &heap) {
      return capacity_ == 0 ? reinterpret_cast<void *>(std::exchange(value_or_control_, 0))
                            : take_from_keys(heap);
    }

  private:
    friend OwnerMap;
    explicit Detached(Record record) {
      const Entry entry = entry_in(record);
      value_or_control_ = entry.holds_reference() ? entry.value : 0;
      if (entry.kind == Kind::keys) {
        capacity_ = static_cast<std::uint32_t>(keys_in(record).capacity());
      }
    }

    [[gnu::noinline]] void *take_from_keys(Heap<Platform> &heap) {
      const Keys keys(value_or_control_, capacity_);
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

    Word value_or_control_ = 0;
    std::uint32_t capacity_ = 0;
    std::uint32_t index_ = 0;
  };

  enum class Put : std::uint8_t { replaced, added_key, added_owner, out_of_memory };

  /// Safe beside a writer, if `consistent` is true only when all read so far belongs to one state.
  /// It is asked before each pointer is followed; the caller asks once more for the result.
  template <class Check>
  [[nodiscard, gnu::always_inline]] Entry find(Word owner, Word key, Check &consistent) const {
    const Record record = record_of(owner, consistent);
    if (!record) {
      return {};
    }
    const Entry first = entry_in(record);
    const Word first_key = Platform::load(record.word(key_word));
    if (first.kind != Kind::keys) {
      return first_key == key ? first : Entry{};
    }
    if (!consistent()) [[unlikely]] {
      return {};
    }
    const auto place = Keys(first.value, first_key).find(key);
    return place ? entry_in(place) : Entry{};
  }

  template <class Check>
  [[nodiscard, gnu::always_inline]] bool contains(Word owner, Check &consistent) const {
    return static_cast<bool>(record_of(owner, consistent));
  }

  /// False until the first entry, which spares most shards a look at their system entries.
  [[nodiscard]] bool ever_used() const { return Platform::load(capacity_) != 0; }

  /// Stores `entry`, and leaves in it the one that it replaced, if any.
  [[gnu::always_inline]] Put put(Word owner, Word key, Entry &entry, Heap<Platform> &heap) {
    Owners all = owners();
    Record record = all.find(owner);
    if (!record) {
      if (record = all.insert(owner, heap); !record) [[unlikely]] {
        return Put::out_of_memory;
      }
      publish(all);
      Platform::store(record.word(key_word), key);
      write(record, std::exchange(entry, {}));
      return Put::added_owner;
    }
    if (entry_in(record).kind != Kind::keys) {
      if (Platform::load(record.word(key_word)) == key) {
        return replace(record, entry);
      }
    } else if (const auto place = keys_in(record).find(key)) {
      return replace(place, entry);
    }
    if (!add_key(record, key, entry, heap)) [[unlikely]] {
      return Put::out_of_memory;
    }
    entry = {};
    return Put::added_key;
  }

  /// Gives the entry that was erased, if any. The record goes with its last key.
  [[gnu::always_inline]] Entry erase(Word owner, Word key, Heap<Platform> &heap) {
    const Record record = owners().find(owner);
    if (!record) {
      return {};
    }
    Entry erased = entry_in(record);
    if (erased.kind == Kind::keys) {
      Keys keys = keys_in(record);
      const auto place = keys.find(key);
      if (!place) {
        return {};
      }
      erased = entry_in(place);
      if (keys.size() > 1) {
        keys.erase(place, heap);
        point_to(record, keys);
        return erased;
      }
      Keys::forget(place);
      keys.destroy(heap);
    } else if (Platform::load(record.word(key_word)) != key) {
      return {};
    }
    erase_record(record, heap);
    return erased;
  }

  /// False if the owner has no record.
  [[gnu::always_inline]] bool detach(Word owner, Detached &entries, Heap<Platform> &heap) {
    const Record record = owners().find(owner);
    if (record) {
      entries = Detached(record);
      erase_record(record, heap);
    }
    return static_cast<bool>(record);
  }

  /// Calls visit(key, entry) for each of an owner's entries.
  template <class Visit> void for_each_entry(Word owner, Visit visit) const {
    const Record record = owners().find(owner);
    if (!record) {
      return;
    }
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
    return {Platform::load(control_), Platform::load(capacity_)};
  }

  template <class Check>
  [[nodiscard, gnu::always_inline]] Record record_of(Word owner, Check &consistent) const {
    const Owners all = owners();
    if (!consistent()) [[unlikely]] {
      return {};
    }
    return all.find(owner);
  }

  void publish(Owners all) {
    Platform::store(control_, all.control());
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

  template <class Place> [[gnu::always_inline]] static Put replace(Place place, Entry &entry) {
    const Entry old = entry_in(place);
    Platform::store(value_in(place), entry.value);
    // The kind shares a cache line with tags, which is worth keeping clean.
    if (old.kind != entry.kind) {
      Platform::store(place.kind(), static_cast<std::uint8_t>(entry.kind));
    }
    entry = old;
    return Put::replaced;
  }

  static Keys keys_in(Record record) {
    return {Platform::load(record.word(value_word)), Platform::load(record.word(key_word))};
  }

  static void point_to(Record record, Keys keys) {
    Platform::store(record.word(key_word), keys.capacity());
    write(record, {keys.control(), Kind::keys});
  }

  [[gnu::noinline]] static bool add_key(Record record, Word key, Entry entry,
                                        Heap<Platform> &heap) {
    const Entry first = entry_in(record);
    Keys keys = first.kind == Kind::keys ? keys_in(record) : Keys{};
    const auto place = keys.insert(key, heap);
    if (!place) {
      return false;
    }
    write(place, entry);
    if (first.kind != Kind::keys) {
      // The smallest table has room for both.
      write(keys.insert(Platform::load(record.word(key_word)), heap), first);
    }
    point_to(record, keys);
    return true;
  }

  Word control_ = Owners{}.control();
  Word capacity_ = 0;
};

} // namespace assoc::dense
