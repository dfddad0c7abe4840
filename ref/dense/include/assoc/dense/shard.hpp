#pragma once

#include <assoc/dense/entry.hpp>
#include <assoc/dense/heap.hpp>
#include <assoc/dense/owner_map.hpp>
#include <assoc/dense/pins.hpp>
#include <assoc/dense/run_to_end.hpp>

#include <cstdint>
#include <utility>

namespace assoc::dense {

enum class Change : std::uint8_t { made, added_owner, out_of_memory };

/// What all of a store's shards share.
template <class H, class Platform> struct Services : Heap<Platform> {
  explicit Services(H given) : host(std::forward<H>(given)) {}
  H host;
};

/// The owners of some regions of memory, under one lock.
///
/// System entries have a map of their own, so remove keeps them, and dealloc releases them last,
/// without sorting or allocating. A key is in both maps only while `put` moves it, and the ordinary
/// entry is then the one that counts.
template <class H, class Platform> struct alignas(64) Shard : Writer<Platform> {
  using Map = OwnerMap<Platform>;
  using Record = typename Map::Record;
  using Writer<Platform>::lock;

  [[nodiscard]] H &host() const { return static_cast<Services<H, Platform> *>(this->heap)->host; }

  /// False for nearly every owner without system entries, which keeps it on the fast paths.
  [[nodiscard, gnu::always_inline]] bool may_have_system_entries(Word owner) const {
    const std::uint32_t filter = Platform::load(system_filter);
    if (filter == 0) [[likely]] {
      return false;
    }
    return (filter & filter_bit(owner)) != 0;
  }

  template <class Reader> [[nodiscard]] Entry find(Word owner, Word key, Reader &reader) const {
    Entry entry;
    if (!ordinary.read(owner, key, reader, entry) && may_have_system_entries(owner)) {
      system.read(owner, key, reader, entry);
    }
    return entry;
  }

  /// Stores `entry`, and leaves in it the one that it replaced. REQUIRES: the lock.
  Change put(Word owner, Word key, Entry &entry, bool is_system) {
    if (is_system) {
      Platform::store(system_filter, system_filter | filter_bit(owner));
    }
    Map &own = is_system ? system : ordinary;
    Map &other = is_system ? ordinary : system;
    const auto found = [&](Record, auto, auto cell) {
      Map::replace(cell, std::exchange(entry, cell.read()), *this);
      return Change::made;
    };
    const auto absent = [&](Record record, auto keys) {
      if (!own.add(owner, record, keys, key, entry, *this)) {
        return Change::out_of_memory;
      }
      const bool is_first = !record && !other.owners.find(owner, locked);
      lock.advance(); // Else a reader could look in each map while the key is in the other.
      entry = erase_from(other, owner, key);
      return is_first ? Change::added_owner : Change::made;
    };
    return own.find(owner, key, locked, found, absent);
  }

  /// Gives the entry that was erased. REQUIRES: the lock.
  Entry erase(Word owner, Word key) {
    const Entry entry = erase_from(ordinary, owner, key);
    return entry.value != 0 ? entry : erase_from(system, owner, key);
  }

  /// To be called, with the lock, after system entries may have gone.
  void refresh_filter() {
    if (system.owners.size() == 0) {
      Platform::store(system_filter, 0);
    }
  }

  /// Releases a reference that an entry of this shard held. REQUIRES: no lock.
  [[gnu::always_inline]] void release(void *value) {
    if (pins.may_have(value)) [[unlikely]] {
      release_unless_pinned(value);
    } else {
      host().release(value);
    }
  }

  /// REQUIRES: the lock, under which an entry was seen to hold the value and nothing was changed.
  [[gnu::always_inline]] void unlock_and_retain(void *value) {
    Pin spare;
    Pin &pin = pins.put_in(value, spare);
    lock.unlock_unchanged();
    const auto unpin = [this, &pin]() __attribute__((always_inline)) {
      if (pins.take_out(pin)) [[unlikely]] {
        release_collected(pin);
      }
    };
    run_each([&]() __attribute__((always_inline)) { host().retain(value); }, unpin);
  }

  std::uint32_t system_filter = 0; // The filter_bit of each owner in `system`, and perhaps more.
  Map ordinary;
  Map system;
  Pins<Platform> pins;

private:
  static std::uint32_t filter_bit(Word owner) {
    return 1U << (Platform::Hashes::of_key(owner).byte % 32);
  }

  Entry erase_from(Map &map, Word owner, Word key) {
    const auto found = [&](Record record, auto keys, auto cell) {
      const Entry entry = cell.read();
      map.erase(record, keys, cell, *this);
      refresh_filter();
      return entry;
    };
    return map.find(owner, key, locked, found, [](Record, auto) { return Entry{}; });
  }

  [[gnu::noinline]] void release_unless_pinned(void *value) {
    lock.lock();
    Pin *pin = pins.give_reference(value);
    lock.unlock_unchanged();
    if (pin == nullptr) {
      host().release(value);
    } else if (pins.may_have_been_missed(pin)) {
      release_collected(*pin);
    }
  }

  [[gnu::noinline]] void release_collected(Pin &from) {
    const NoCancellation no_cancellation; // A get would lose the reference that it has just made.
    lock.lock();
    Pin pin = pins.collect(from);
    lock.unlock_unchanged();
    auto steps = [&] {
      const bool any = pin.references != 0;
      if (any) {
        --pin.references;
        release(pin.value);
      }
      return any;
    };
    run_to_end(steps);
  }
};

} // namespace assoc::dense
