#pragma once

#include <assoc/dense/detached.hpp>
#include <assoc/dense/entry.hpp>
#include <assoc/dense/heap.hpp>
#include <assoc/dense/owner_map.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/reader.hpp>
#include <assoc/dense/seq_lock.hpp>

namespace assoc::dense {

/// What all of a store's shards share.
template <class H, class Platform> struct Services {
  [[no_unique_address]] H host;
  Heap<Platform> heap{};
};

/// The owners of some regions of memory, under one lock.
///
/// System entries have a map of their own, and a key is in at most one of the two. So remove keeps
/// them, and dealloc releases them last, without sorting or allocating.
template <class H, class Platform> struct alignas(64) Shard {
  using Map = OwnerMap<Platform>;

  [[nodiscard]] H &host() const { return services->host; }
  [[nodiscard]] Heap<Platform> &heap() const { return services->heap; }

  template <class Reader> [[nodiscard]] Entry find(Word owner, Word key, Reader &reader) const {
    const Entry entry = ordinary.find(owner, key, reader).entry;
    if (entry.exists() || !system.ever_used()) {
      return entry;
    }
    return system.find(owner, key, reader).entry;
  }

  /// Stores `entry`, and leaves in it the one that it replaced, if any.
  Change put(Word owner, Word key, Entry &entry, bool is_system) {
    Map &own = is_system ? system : ordinary;
    Map &other = is_system ? ordinary : system;
    const auto lookup = own.find(owner, key, locked);
    if (lookup.entry.exists()) {
      Map::replace(lookup, entry);
      entry = lookup.entry;
      return Change::made;
    }
    const Change change = lookup.record ? own.add_key(lookup.record, key, entry, heap())
                                        : own.add_owner(owner, key, entry, heap());
    if (change == Change::out_of_memory) {
      return change;
    }
    const auto rival = other.find(owner, key, locked);
    if (rival.entry.exists()) {
      other.erase(rival, heap());
    }
    entry = rival.entry;
    return rival.record ? Change::made : change;
  }

  /// Gives the entry that was erased, if any.
  Entry erase(Word owner, Word key) {
    for (Map *map : {&ordinary, &system}) {
      if (const auto lookup = map->find(owner, key, locked); lookup.entry.exists()) {
        map->erase(lookup, heap());
        return lookup.entry;
      }
    }
    return {};
  }

  /// Whether the map had a record for the owner.
  bool detach(Map &map, Word owner, Detached<Platform> &entries) {
    const auto record = map.record_of(owner, locked);
    if (record) {
      map.detach(record, entries, heap());
    }
    return static_cast<bool>(record);
  }

  /// With no lock held. Whether there was a value left to release.
  [[gnu::always_inline]] bool release_next(Detached<Platform> &entries) const {
    void *value = entries.take(heap());
    if (value != nullptr) {
      host().release(value);
    }
    return value != nullptr;
  }

  SeqLock<Platform> lock;
  Map ordinary;
  Map system;
  Services<H, Platform> *services =
      nullptr; // Found from here, it costs the hasty paths no register.
};

} // namespace assoc::dense
