#pragma once

#include <assoc/dense/heap.hpp>
#include <assoc/dense/owner_map.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/seq_lock.hpp>

namespace assoc::dense {

/// The owners of some regions of memory, under one lock.
///
/// System entries have a map of their own, and a key is in at most one of the two. So remove keeps
/// them, and dealloc releases them last, without sorting or allocating.
template <class Platform> struct alignas(64) Shard {
  using Map = OwnerMap<Platform>;
  using Put = typename Map::Put;

  /// The check for a caller that holds the lock.
  static constexpr auto locked = [] { return true; };

  template <class Check>
  [[nodiscard, gnu::always_inline]] Entry find(Word owner, Word key, Check &consistent) const {
    const Entry entry = ordinary.find(owner, key, consistent);
    if (entry.value == 0 && system.ever_used()) [[unlikely]] {
      return system.find(owner, key, consistent);
    }
    return entry;
  }

  template <class Check>
  [[nodiscard, gnu::always_inline]] bool contains(Word owner, Check &consistent) const {
    return ordinary.contains(owner, consistent) ||
           (system.ever_used() && system.contains(owner, consistent));
  }

  /// As OwnerMap::put, over both maps.
  [[gnu::always_inline]] Put put(Word owner, Word key, Entry &entry, bool is_system,
                                 Heap<Platform> &heap) {
    Put put = (is_system ? system : ordinary).put(owner, key, entry, heap);
    Map &other = is_system ? ordinary : system;
    if (other.ever_used() && put != Put::replaced && put != Put::out_of_memory) [[unlikely]] {
      if (other.contains(owner, locked)) {
        entry = erase_from(other, owner, key, heap);
        put = Put::added_key;
      }
    }
    return put;
  }

  [[gnu::always_inline]] Entry erase(Word owner, Word key, Heap<Platform> &heap) {
    const Entry entry = ordinary.erase(owner, key, heap);
    if (entry.value == 0 && system.ever_used()) [[unlikely]] {
      return erase_from(system, owner, key, heap);
    }
    return entry;
  }

  SeqLock<Platform> lock;
  Map ordinary;
  Map system;

private:
  [[gnu::noinline]] static Entry erase_from(Map &map, Word owner, Word key, Heap<Platform> &heap) {
    return map.erase(owner, key, heap);
  }
};

} // namespace assoc::dense
