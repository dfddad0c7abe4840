#pragma once

#include <assoc/dense/heap.hpp>
#include <assoc/dense/owner_map.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/readers.hpp>
#include <assoc/dense/seq_lock.hpp>

namespace assoc::dense {

/// The owners of some regions of memory, under one lock.
///
/// System entries have a map of their own, and a key is in at most one of the two. So remove keeps
/// them, and dealloc releases them last, without sorting or allocating.
template <class Platform> struct Shard {
  using Map = OwnerMap<Platform>;

  template <class Reader> [[nodiscard]] Entry find(Word owner, Word key, Reader &reader) const {
    const auto lookup = ordinary.find(owner, key, reader);
    return lookup.found || !system.ever_used() ? lookup.entry
                                               : system.find(owner, key, reader).entry;
  }

  /// Stores `entry`, and leaves in it the one that it replaced, if any.
  Change put(Word owner, Word key, Entry &entry, bool is_system, Heap<Platform> &heap) {
    Map &own = is_system ? system : ordinary;
    Map &other = is_system ? ordinary : system;
    const auto lookup = own.find(owner, key, locked);
    if (lookup.found) {
      Map::replace(lookup, entry);
      entry = lookup.entry;
      return Change::made;
    }
    const Change change = own.add(lookup.record, owner, key, entry, heap);
    if (change == Change::out_of_memory) {
      return change;
    }
    const auto rival = other.find(owner, key, locked);
    if (rival.found) {
      other.erase(rival, heap);
    }
    entry = rival.entry;
    return rival.record ? Change::made : change;
  }

  /// Gives the entry that was erased, if any.
  Entry erase(Word owner, Word key, Heap<Platform> &heap) {
    for (Map *map : {&ordinary, &system}) {
      if (const auto lookup = map->find(owner, key, locked); lookup.found) {
        map->erase(lookup, heap);
        return lookup.entry;
      }
    }
    return {};
  }

  SeqLock<Platform> lock;
  Map ordinary;
  Map system;
};

} // namespace assoc::dense
