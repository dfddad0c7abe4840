// The store's operations, on words. Each common one has a hasty path, which looks with no lock and
// then locks only if nothing has changed since. Whatever that does not settle goes to a general
// one. The parts are separate functions that end in tail calls, so that each needs few registers.
#pragma once

#include <assoc/dense/detached.hpp>
#include <assoc/dense/entry.hpp>
#include <assoc/dense/fork_guard.hpp>
#include <assoc/dense/hash.hpp>
#include <assoc/dense/owner_map.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/reader.hpp>
#include <assoc/dense/run_to_end.hpp>
#include <assoc/dense/shard.hpp>
#include <assoc/dense/teardown.hpp>
#include <assoc/host.hpp>
#include <assoc/policy.hpp>

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace assoc::dense {

/// To a leak checker, a disguised address does not look like a pointer, and so keeps nothing
/// reachable.
inline Word disguise(const void *address) { return ~reinterpret_cast<Word>(address); }
inline void *undisguise(Word address) { return reinterpret_cast<void *>(~address); }

/// Owners and keys are disguised. An Entry that is passed in brings its reference with it.
template <Host H, class Platform> class Engine {
public:
  explicit Engine(H host) : services_{std::forward<H>(host)} {
    for (Home &shard : shards_) {
      shard.services = &services_;
    }
  }
  Engine(const Engine &) = delete;
  Engine &operator=(const Engine &) = delete;

  ~Engine() {
    while (owner_count() != 0) {
      for (Home &shard : shards_) {
        clear(shard, shard.ordinary);
        clear(shard, shard.system);
      }
    }
  }

  H &host() { return services_.host; }

  [[gnu::always_inline]] void *get(Word owner, Word key) {
    Home &shard = shard_of(owner);
    Hasty reader(shard.lock);
    const auto found = [&](const Lookup &lookup) __attribute__((always_inline)) {
      if (lookup.entry.kind == Kind::atomic) [[unlikely]] {
        return get_atomic(shard, owner, key, reader.version(), lookup.entry.object());
      }
      if (reader()) [[likely]] {
        return lookup.entry.object();
      }
      return get_carefully(shard, owner, key);
    };
    const auto absent = [&](Record /*record*/) __attribute__((always_inline)) -> void * {
      if (is_surely_absent(shard, reader)) [[likely]] {
        return nullptr;
      }
      return get_carefully(shard, owner, key);
    };
    return shard.ordinary.find(owner, key, reader, found, absent);
  }

  /// Stores an ordinary entry.
  [[gnu::always_inline]] Status put(Word owner, Word key, Entry entry) {
    Home &shard = shard_of(owner);
    Hasty reader(shard.lock);
    const auto found = [&](const Lookup &old) __attribute__((always_inline)) {
      if (!shard.lock.try_lock(reader.version())) [[unlikely]] {
        return change_carefully(shard, owner, key, entry);
      }
      {
        const Guard guard(shard.lock, reader.version());
        Map::replace(old, entry);
      }
      return finish(shard, owner, old.entry, Change::made);
    };
    const auto absent = [&](Record record) __attribute__((always_inline)) {
      if (!lock_if_settled(shard, reader)) [[unlikely]] {
        return change_carefully(shard, owner, key, entry);
      }
      return record ? add_key(shard, record.bookmark(), key, entry)
                    : add_owner(shard, owner, key, entry);
    };
    return shard.ordinary.find(owner, key, reader, found, absent);
  }

  [[gnu::always_inline]] Status erase(Word owner, Word key) {
    Home &shard = shard_of(owner);
    Hasty reader(shard.lock);
    const auto found = [&](const Lookup &old) __attribute__((always_inline)) {
      if (!shard.lock.try_lock(reader.version())) [[unlikely]] {
        return change_carefully(shard, owner, key, {});
      }
      {
        const Guard guard(shard.lock, reader.version());
        shard.ordinary.erase(old, shard.heap());
      }
      return finish(shard, owner, old.entry, Change::made);
    };
    const auto absent = [&](Record /*record*/) __attribute__((always_inline)) {
      return is_surely_absent(shard, reader) ? Status::ok : change_carefully(shard, owner, key, {});
    };
    return shard.ordinary.find(owner, key, reader, found, absent);
  }

  static constexpr auto always = [](Entry /*current*/) { return true; };

  /// Stores an entry or, with none, erases one, if `allowed(current)` says so under the lock.
  template <class Condition>
  Status change_if(Word owner, Word key, Entry entry, bool is_system, Condition allowed) {
    return change_locked(shard_of(owner), owner, key, entry, is_system, allowed);
  }

  void remove(Word owner) {
    Home &shard = shard_of(owner);
    Detached<Platform> entries;
    {
      const Guard guard(shard.lock);
      shard.detach(shard.ordinary, owner, entries);
    }
    auto steps = [&] { return shard.release_next(entries); };
    run_to_end(steps);
  }

  [[gnu::always_inline]] void dealloc(Word owner) {
    Home &shard = shard_of(owner);
    Hasty reader(shard.lock);
    const Record record = shard.ordinary.record_of(owner, reader);
    if (record && lock_if_settled(shard, reader)) {
      HastyTeardown<H, Platform>::run(shard, owner, record.bookmark());
    } else if (record || !is_surely_absent(shard, reader)) [[unlikely]] {
      Teardown<H, Platform>::run(shard, owner);
    }
  }

  /// Calls visit(key, entry) for each ordinary entry, under the lock.
  template <class Visit> void for_each_entry(Word owner, Visit visit) {
    Home &shard = shard_of(owner);
    Guard guard(shard.lock);
    guard.keep_version();
    if (const Record record = shard.ordinary.record_of(owner, locked)) {
      Map::for_each_entry(record, visit);
    }
  }

  std::size_t owner_count() {
    std::size_t count = 0;
    for (Home &shard : shards_) {
      Guard guard(shard.lock);
      guard.keep_version();
      count += shard.ordinary.owner_count() + shard.system.owner_count();
    }
    return count;
  }

  std::size_t resident_bytes() { return services_.heap.resident_bytes(); }

private:
  using Home = Shard<H, Platform>;
  using Map = OwnerMap<Platform>;
  using Record = typename Map::Record;
  using Lookup = typename Map::Lookup;
  using Hasty = HastyReader<Platform>;
  using Guard = typename SeqLock<Platform>::Guard;
  using Version = typename SeqLock<Platform>::Version;

  /// Neighbours share a shard, so owners made together are found in one warm table, and threads
  /// that allocate from different regions seldom share a lock.
  static constexpr unsigned region_bits = 16;

  [[gnu::always_inline]] Home &shard_of(Word owner) {
    // Else the compiler keeps the base and the index alive as well.
    return *opaque(&shards_[spread(owner >> region_bits, Platform::shard_bits)]);
  }

  /// For a hasty lookup that found nothing among the ordinary entries.
  [[gnu::always_inline]] static bool is_surely_absent(const Home &shard, Hasty &reader) {
    return reader() && !shard.system.ever_used();
  }

  /// Locks, if a hasty lookup among the ordinary entries still tells the whole story.
  [[gnu::always_inline]] static bool lock_if_settled(Home &shard, const Hasty &reader) {
    return reader.is_sure() && !shard.system.ever_used() && shard.lock.try_lock(reader.version());
  }

  // These two take over the lock.
  [[gnu::noinline]] static Status add_owner(Home &shard, Word owner, Word key, Entry entry) {
    const Change change = shard.ordinary.add_owner(owner, key, entry, shard.heap());
    return finish_adding(shard, owner, entry, change);
  }
  [[gnu::noinline]] static Status add_key(Home &shard, typename Map::Bookmark record, Word key,
                                          Entry entry) {
    const Change change =
        shard.ordinary.add_key(shard.ordinary.record_at(record), key, entry, shard.heap());
    return finish_adding(shard, 0, entry, change);
  }

  [[gnu::always_inline]] static Status finish_adding(Home &shard, Word owner, Entry entry,
                                                     Change change) {
    shard.lock.unlock();
    return finish(shard, owner, change == Change::out_of_memory ? entry : Entry{}, change);
  }

  /// What follows a change, with no lock held. `spare` is the old entry, or a new one not stored.
  [[gnu::always_inline]] static Status finish(Home &shard, [[maybe_unused]] Word owner, Entry spare,
                                              Change change) {
    if (spare.holds_reference()) {
      shard.host().release(spare.object());
    }
    if constexpr (NoticingHost<H>) {
      if (change == Change::added_owner) {
        shard.host().notice(undisguise(owner));
      }
    }
    return change == Change::out_of_memory ? Status::out_of_memory : Status::ok;
  }

  [[gnu::noinline]] static Status change_carefully(Home &shard, Word owner, Word key, Entry entry) {
    return change_locked(shard, owner, key, entry, false, always);
  }

  template <class Condition>
  [[gnu::noinline]] static Status change_locked(Home &shard, Word owner, Word key, Entry entry,
                                                bool is_system, Condition allowed) {
    Change change = Change::made;
    bool matched = true;
    {
      const Guard guard(shard.lock);
      if constexpr (!std::is_same_v<const Condition, decltype(always)>) {
        matched = allowed(shard.find(owner, key, locked));
      }
      if (matched && !entry.exists()) {
        entry = shard.erase(owner, key);
      } else if (matched) {
        change = shard.put(owner, key, entry, is_system);
      }
    }
    const Status status = finish(shard, owner, entry, change);
    return matched ? status : Status::mismatch;
  }

  [[gnu::noinline]] static void *get_atomic(Home &shard, Word owner, Word key, Version version,
                                            void *value) {
    if (!shard.lock.try_lock(version)) [[unlikely]] {
      return get_locked(shard, owner, key);
    }
    H &host = shard.host();
    {
      Guard guard(shard.lock, version);
      guard.keep_version();
      host.retain(value);
    }
    host.autorelease(value);
    return value;
  }

  [[gnu::noinline]] static void *get_carefully(Home &shard, Word owner, Word key) {
    Reader<Platform> reader(shard.lock);
    const Entry entry = shard.find(owner, key, reader);
    if (entry.kind == Kind::atomic) {
      return get_atomic(shard, owner, key, reader.version(), entry.object());
    }
    return reader() ? entry.object() : get_locked(shard, owner, key);
  }

  /// For a get that met a writer. Waiting for the lock cannot starve as retrying could.
  [[gnu::noinline]] static void *get_locked(Home &shard, Word owner, Word key) {
    Entry entry;
    {
      Guard guard(shard.lock);
      guard.keep_version();
      entry = shard.find(owner, key, locked);
      if (entry.kind != Kind::atomic) {
        return entry.object();
      }
      shard.host().retain(entry.object());
    }
    shard.host().autorelease(entry.object());
    return entry.object();
  }

  static void clear(Home &shard, Map &map) {
    auto steps = [&, cursor = std::size_t{0}]() mutable {
      const bool has_owners = map.owner_count() != 0;
      if (has_owners) {
        Teardown<H, Platform>::run(shard, map.any_owner(cursor));
      }
      return has_owners;
    };
    run_to_end_quietly(steps);
  }

  static void set_all_locked(void *self, bool is_locked) {
    const auto set_locked = [is_locked](SeqLock<Platform> &lock) {
      is_locked ? lock.lock() : lock.unlock();
    };
    for (Home &shard : static_cast<Engine *>(self)->shards_) {
      set_locked(shard.lock);
    }
    static_cast<Engine *>(self)->services_.heap.for_each_lock(set_locked);
  }

  std::array<Home, std::size_t{1} << Platform::shard_bits> shards_;
  Services<H, Platform> services_;
  ForkGuard fork_guard_{this, set_all_locked};
};

} // namespace assoc::dense
