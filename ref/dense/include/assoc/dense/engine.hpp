// The store's operations, on words. Each common one has a hasty path, which looks with no lock and
// then locks only if nothing has changed since. Whatever that does not settle goes to a general
// one.
#pragma once

#include <assoc/dense/fork_guard.hpp>
#include <assoc/dense/heap.hpp>
#include <assoc/dense/owner_map.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/readers.hpp>
#include <assoc/dense/run_to_end.hpp>
#include <assoc/dense/shard.hpp>
#include <assoc/host.hpp>
#include <assoc/policy.hpp>

#include <array>
#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

namespace assoc::dense {

/// To a leak checker, a disguised address does not look like a pointer to the owner.
inline Word disguise(const void *owner) { return ~reinterpret_cast<Word>(owner); }
inline void *undisguise(Word owner) { return reinterpret_cast<void *>(~owner); }

/// Owners are disguised. An Entry that is passed in brings its reference with it.
template <Host H, class Platform> class Engine {
public:
  explicit Engine(H host) : host_(std::forward<H>(host)) {
    for (Home &shard : shards_) {
      shard.engine = this;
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

  H &host() { return host_; }

  [[gnu::always_inline]] void *get(Word owner, Word key) {
    Home &shard = shard_of(owner);
    Hasty reader(shard.lock);
    const Lookup lookup = shard.ordinary.find(owner, key, reader);
    if (lookup.entry.kind == Kind::atomic) {
      return get_atomic(shard, owner, key, reader.version(), lookup.entry.object());
    }
    if ((lookup.found || !shard.system.ever_used()) && reader()) [[likely]] {
      return lookup.entry.object();
    }
    return get_carefully(shard, owner, key);
  }

  /// Stores an ordinary entry.
  [[gnu::always_inline]] Status put(Word owner, Word key, Entry entry) {
    Home &shard = shard_of(owner);
    Hasty reader(shard.lock);
    const Lookup lookup = shard.ordinary.find(owner, key, reader);
    if (!lock_after(shard, reader, lookup.found)) [[unlikely]] {
      return change_if(owner, key, entry, false, always);
    }
    Change change = Change::made;
    {
      const Guard guard(shard.lock, reader.version());
      if (lookup.found) {
        Map::replace(lookup, entry);
      } else {
        change = shard.ordinary.add(lookup.record, owner, key, entry, heap_);
      }
    }
    return finish(owner, change == Change::out_of_memory ? entry : lookup.entry, change);
  }

  [[gnu::noinline]] Status erase(Word owner, Word key) {
    Home &shard = shard_of(owner);
    Hasty reader(shard.lock);
    const Lookup lookup = shard.ordinary.find(owner, key, reader);
    if (!lookup.found || !lock_after(shard, reader, true)) [[unlikely]] {
      return change_if(owner, key, std::nullopt, false, always);
    }
    {
      const Guard guard(shard.lock, reader.version());
      shard.ordinary.erase(lookup, heap_);
    }
    return finish(owner, lookup.entry, Change::made);
  }

  static constexpr auto always = [](Entry /*current*/) { return true; };

  /// Stores an entry or, with none, erases one, if `allowed(current)` says so under the lock.
  template <class Condition>
  [[gnu::noinline]] Status change_if(Word owner, Word key, std::optional<Entry> fresh,
                                     bool is_system, Condition allowed) {
    Entry spare = fresh.value_or(Entry{});
    Change change = Change::made;
    bool matched = false;
    {
      Home &shard = shard_of(owner);
      const Guard guard(shard.lock);
      matched = std::is_same_v<const Condition, decltype(always)> ||
                allowed(shard.find(owner, key, locked));
      if (matched && !fresh) {
        spare = shard.erase(owner, key, heap_);
      } else if (matched) {
        change = shard.put(owner, key, spare, is_system, heap_);
      }
    }
    const Status status = finish(owner, spare, change);
    return matched ? status : Status::mismatch;
  }

  void remove(Word owner) {
    Detached entries;
    {
      Home &shard = shard_of(owner);
      const Guard guard(shard.lock);
      entries = shard.ordinary.detach(shard.ordinary.record_of(owner, locked), heap_);
    }
    auto steps = [&] { return release_next(entries); };
    run_to_end(steps);
  }

  [[gnu::always_inline]] void dealloc(Word owner) {
    Home &shard = shard_of(owner);
    Hasty reader(shard.lock);
    const Record record = shard.ordinary.record_of(owner, reader);
    if (record || shard.system.ever_used() || !reader()) {
      tear_down(shard, owner, record, reader.version());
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
      const Guard guard(shard.lock);
      count += shard.ordinary.owner_count() + shard.system.owner_count();
    }
    return count;
  }

  std::size_t resident_bytes() { return heap_.resident_bytes(); }

private:
  using Map = OwnerMap<Platform>;
  using Record = typename Map::Record;
  using Lookup = typename Map::Lookup;
  using Detached = typename Map::Detached;
  using Hasty = HastyReader<Platform>;
  using Guard = typename SeqLock<Platform>::Guard;
  using Version = typename SeqLock<Platform>::Version;

  /// The way back spares the hasty paths a register.
  struct alignas(64) Home : Shard<Platform> {
    Engine *engine = nullptr;
  };

  /// Neighbours share a shard, so owners made together are found in one warm table, and threads
  /// that allocate from different regions seldom share a lock.
  static constexpr unsigned region_bits = 16;

  [[gnu::always_inline]] Home &shard_of(Word owner) {
    Home *shard = &shards_[spread(owner >> region_bits, Platform::shard_bits)];
    asm("" : "+r"(shard)); // Else the compiler keeps the base and the index alive as well.
    return *shard;
  }

  /// Locks, if a hasty lookup among the ordinary entries still tells the whole story.
  [[gnu::always_inline]] static bool lock_after(Home &shard, Hasty &reader, bool found) {
    return (found || (!shard.system.ever_used() && reader())) &&
           shard.lock.try_lock(reader.version());
  }

  /// What follows a change, with no lock held. `spare` is the old entry, or a new one not stored.
  [[gnu::always_inline]] Status finish([[maybe_unused]] Word owner, Entry spare, Change change) {
    if (spare.holds_reference()) {
      host_.release(spare.object());
    }
    if constexpr (NoticingHost<H>) {
      if (change == Change::added_owner) {
        host_.notice(undisguise(owner));
      }
    }
    return change == Change::out_of_memory ? Status::out_of_memory : Status::ok;
  }

  [[gnu::noinline]] static void *get_atomic(Home &shard, Word owner, Word key, Version version,
                                            void *value) {
    if (!shard.lock.try_lock(version)) [[unlikely]] {
      return get_locked(shard, owner, key);
    }
    H &host = shard.engine->host_;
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
    H &host = shard.engine->host_;
    Entry entry;
    {
      Guard guard(shard.lock);
      guard.keep_version();
      entry = shard.find(owner, key, locked);
      if (entry.kind != Kind::atomic) {
        return entry.object();
      }
      host.retain(entry.object());
    }
    host.autorelease(entry.object());
    return entry.object();
  }

  /// Whether there was a value left to release.
  [[gnu::always_inline]] bool release_next(Detached &entries) {
    void *value = entries.take(heap_);
    if (value != nullptr) {
      host_.release(value);
    }
    return value != nullptr;
  }

  struct Teardown {
    Home &shard;
    Word owner;
    Detached ordinary{};
    Detached system{};
    Version detached_at = 0;

    [[gnu::always_inline]] bool operator()() {
      if (shard.engine->release_next(ordinary) || shard.engine->release_next(system)) {
        return true;
      }
      // A release may have given the owner new entries, unless the shard is as it was left.
      return !shard.lock.still_at(detached_at) && detach({}, 0);
    }

    /// `record`, if any, was found at `version`. False if there was nothing to detach.
    [[gnu::noinline]] bool detach(Record record, Version version) {
      const bool stands = record && shard.lock.try_lock(version);
      const Guard guard(shard.lock, stands ? version : shard.lock.lock());
      detached_at = guard.next_version();
      record = stands ? record : shard.ordinary.record_of(owner, locked);
      const Record system_record =
          shard.system.ever_used() ? shard.system.record_of(owner, locked) : Record{};
      ordinary = shard.ordinary.detach(record, shard.engine->heap_);
      system = shard.system.detach(system_record, shard.engine->heap_);
      return record || system_record;
    }
  };

  [[gnu::noinline]] static void tear_down(Home &shard, Word owner, Record record, Version version) {
    Teardown steps{shard, owner};
    steps.detach(record, version);
    run_to_end(steps);
  }

  static void clear(Home &shard, Map &map) {
    auto steps = [&, cursor = std::size_t{0}]() mutable {
      const bool has_owners = map.owner_count() != 0;
      if (has_owners) {
        tear_down(shard, map.any_owner(cursor), {}, 0);
      }
      return has_owners;
    };
    run_to_end_quietly(steps);
  }

  static void set_all_locked(void *self, bool is_locked) {
    const auto set_locked = [is_locked](SeqLock<Platform> &lock) {
      is_locked ? static_cast<void>(lock.lock()) : lock.unlock();
    };
    for (Home &shard : static_cast<Engine *>(self)->shards_) {
      set_locked(shard.lock);
    }
    static_cast<Engine *>(self)->heap_.for_each_lock(set_locked);
  }

  std::array<Home, std::size_t{1} << Platform::shard_bits> shards_;
  [[no_unique_address]] H host_;
  Heap<Platform> heap_;
  ForkGuard fork_guard_{this, set_all_locked};
};

} // namespace assoc::dense
