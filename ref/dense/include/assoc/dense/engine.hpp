// The store's operations, on words. Get, put, erase and dealloc each have two paths. The fast one
// looks with no lock and, to write, locks only if nothing has changed since. Whatever that does not
// settle goes to the slow one. seq_lock.hpp has the protocol.
#pragma once

#include <assoc/dense/detached.hpp>
#include <assoc/dense/entry.hpp>
#include <assoc/dense/fork_guard.hpp>
#include <assoc/dense/run_to_end.hpp>
#include <assoc/dense/shard.hpp>
#include <assoc/dense/snapshot.hpp>
#include <assoc/dense/teardown.hpp>
#include <assoc/host.hpp>
#include <assoc/policy.hpp>

#include <array>
#include <cstddef>
#include <utility>

namespace assoc::dense {

/// An Entry that is passed in brings its reference with it.
template <Host H, class Platform> class Engine {
public:
  explicit Engine(H host) : services_(std::forward<H>(host)) {
    for (Home &shard : shards_) {
      shard.heap = &services_;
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

  /// With Owned, gives a new reference, or null if the entry holds none.
  template <bool Owned> [[gnu::always_inline]] void *get(Word owner, Word key) {
    Home &shard = shard_of(owner);
    FastReader<Platform> reader(shard.lock);
    const auto found = [&](Record, auto, auto cell) __attribute__((always_inline)) {
      const Entry entry = cell.read();
      if (!must_retain<Owned>(entry)) [[likely]] {
        if (reader.is_valid()) [[likely]] {
          return entry.object();
        }
      } else if (entry.holds_reference() && shard.lock.try_lock(reader.version())) {
        return unlock_and_give<Owned>(shard, entry.object());
      }
      return get_slowly<Owned>(shard, owner, key);
    };
    const auto absent = [&](Record, auto) __attribute__((always_inline)) {
      return is_surely_absent(shard, owner, reader) ? nullptr
                                                    : get_slowly<Owned>(shard, owner, key);
    };
    return shard.ordinary.find(owner, key, reader, found, absent);
  }

  /// Stores an ordinary entry.
  [[gnu::always_inline]] Status put(Word owner, Word key, Entry entry) {
    Home &shard = shard_of(owner);
    FastReader<Platform> reader(shard.lock);
    const auto found = [&](Record, auto, auto cell) __attribute__((always_inline)) {
      const Entry old = cell.read();
      if (old.mode != entry.mode || !shard.lock.try_lock(reader.version())) [[unlikely]] {
        return change_slowly(shard, owner, key, entry, false);
      }
      cell.set_value(entry.value);
      shard.lock.unlock(reader.version());
      return finish(shard, owner, {old.value, entry.mode}, Change::made);
    };
    const auto absent = [&](Record record, auto keys) __attribute__((always_inline)) {
      if (!lock_if_settled(shard, owner, reader)) [[unlikely]] {
        return change_slowly(shard, owner, key, entry, false);
      }
      if (Map::add_in_place(keys, key, entry)) {
        shard.lock.unlock(reader.version());
        return Status::ok;
      }
      return record ? outgrow(shard, record.bucket, key, entry)
                    : add_owner(shard, owner, key, entry);
    };
    return shard.ordinary.find(owner, key, reader, found, absent);
  }

  [[gnu::always_inline]] Status erase(Word owner, Word key) {
    Home &shard = shard_of(owner);
    FastReader<Platform> reader(shard.lock);
    const auto found = [&](Record record, auto keys, auto cell) __attribute__((always_inline)) {
      const Entry old = cell.read();
      if (!shard.lock.try_lock(reader.version())) [[unlikely]] {
        return erase_slowly(shard, owner, key);
      }
      shard.ordinary.erase(record, keys, cell, shard);
      shard.lock.unlock();
      return finish(shard, owner, old, Change::made);
    };
    const auto absent = [&](Record, auto) __attribute__((always_inline)) {
      return is_surely_absent(shard, owner, reader) ? Status::ok : erase_slowly(shard, owner, key);
    };
    return shard.ordinary.find(owner, key, reader, found, absent);
  }

  Status put_system(Word owner, Word key, Entry entry) {
    return change_slowly(shard_of(owner), owner, key, entry, true);
  }

  /// Stores the entry or, with none, erases one, if the key's value is `expected`.
  Status compare_and_set(Word owner, Word key, Word expected, const Entry *entry, bool is_system) {
    Home &shard = shard_of(owner);
    Entry spare = entry != nullptr ? *entry : Entry{};
    Change change = Change::made;
    shard.lock.lock();
    const bool matches = shard.find(owner, key, locked).value == expected;
    if (matches && entry != nullptr) {
      change = shard.put(owner, key, spare, is_system);
    } else if (matches) {
      spare = shard.erase(owner, key);
    }
    shard.lock.unlock();
    const Status status = finish(shard, owner, spare, change);
    return matches ? status : Status::mismatch;
  }

  /// Stores the entry if the key has no value. `value` becomes the key's value, as get gives it.
  Status put_if_absent(Word owner, Word key, Entry entry, bool is_system, void *&value) {
    Home &shard = shard_of(owner);
    Change change = Change::made;
    shard.lock.lock();
    Entry winner = shard.find(owner, key, locked);
    if (winner.value == 0) {
      winner = entry;
      change = shard.put(owner, key, entry, is_system);
    }
    value = change == Change::out_of_memory ? nullptr : winner.object();
    if (value == nullptr || !winner.is_atomic()) {
      shard.lock.unlock();
      return finish(shard, owner, entry, change);
    }
    shard.lock.advance();
    void *retained = nullptr;
    run_each([&] { shard.unlock_and_retain(value), retained = value; },
             [&] { finish(shard, owner, entry, change); },
             [&] { retained != nullptr ? autorelease(shard.host(), retained) : void(); });
    return Status::ok;
  }

  void remove(Word owner) {
    Home &shard = shard_of(owner);
    Detached<Platform, large_width> entries;
    shard.lock.lock();
    if (const Record record = shard.ordinary.owners.find(owner, locked)) {
      entries.detach(shard.ordinary, record, shard);
    }
    shard.lock.unlock();
    auto steps = [&] {
      void *value = entries.take(services_);
      if (value != nullptr) {
        shard.release(value);
      }
      return value != nullptr;
    };
    run_to_end(steps);
  }

  /// Whether any value was released.
  [[gnu::always_inline]] bool dealloc(Word owner) {
    Home &shard = shard_of(owner);
    FastReader<Platform> reader(shard.lock);
    const Record record = shard.ordinary.owners.find(owner, reader);
    if (!record && is_surely_absent(shard, owner, reader)) {
      return false;
    }
    if (record && lock_if_settled(shard, owner, reader)) [[likely]] {
      return record.is(Shape::lone) ? Teardown<H, Platform>::run_lone(shard, owner, record.bucket)
                                    : Teardown<H, Platform>::run(shard, owner, record.bucket);
    }
    return dealloc_slowly(shard, owner);
  }

  /// Calls visit(cell) for each ordinary entry, under the lock.
  template <class Visit> void for_each_cell(Word owner, Visit visit) {
    Home &shard = shard_of(owner);
    shard.lock.lock();
    if (const Record record = shard.ordinary.owners.find(owner, locked)) {
      record.for_each(locked, visit);
    }
    shard.lock.unlock_unchanged();
  }

  /// Calls visit(item) for each entry of the owner that has a value, with no lock held.
  template <class Visit> Status visit_owner(Word owner, Visit visit) {
    return visit_shards({&shard_of(owner), 1}, visit,
                        [owner](auto &owners, auto &reader, auto use) {
                          if (const Record record = owners.find(owner, reader)) {
                            use(record);
                          }
                        });
  }
  template <class Visit> Status visit_all(Visit visit) {
    return visit_shards(shards_, visit,
                        [](auto &owners, auto &reader, auto use) { owners.for_each(reader, use); });
  }

  void trim() {
    for (Home &shard : shards_) {
      const Guard guard(shard.lock);
      shard.ordinary.owners.trim(shard);
      shard.system.owners.trim(shard);
    }
    services_.trim();
  }

  std::size_t owner_count() {
    std::size_t count = 0;
    for (Home &shard : shards_) {
      const Guard guard(shard.lock);
      count += shard.ordinary.owners.size() + shard.system.owners.size();
    }
    return count;
  }

  std::size_t resident_bytes() { return services_.resident_bytes(); }

private:
  using Home = Shard<H, Platform>;
  using Map = OwnerMap<Platform>;
  using Record = typename Map::Record;
  using Guard = typename SeqLock<Platform>::Guard;

  /// Neighbours share a shard, so owners made together are found in one warm table, and threads
  /// that allocate from different regions seldom share a lock.
  static constexpr unsigned region_bits = 16 - owner_rotation; // A region is 64 KB.

  [[gnu::always_inline]] Home &shard_of(Word owner) {
    // Else the compiler keeps the base and the index alive as well.
    return *opaque(&shards_[spread(owner >> region_bits, Platform::shard_bits)]);
  }

  /// Whether a fast lookup among the ordinary entries told the whole story, if it is still valid.
  [[gnu::always_inline]] static bool is_settled(const Home &shard, Word owner,
                                                const FastReader<Platform> &reader) {
    return !reader.gave_up() && !shard.may_have_system_entries(owner);
  }
  [[gnu::always_inline]] static bool is_surely_absent(const Home &shard, Word owner,
                                                      const FastReader<Platform> &reader) {
    return is_settled(shard, owner, reader) && reader.is_valid();
  }
  [[gnu::always_inline]] static bool lock_if_settled(Home &shard, Word owner,
                                                     const FastReader<Platform> &reader) {
    return is_settled(shard, owner, reader) && shard.lock.try_lock(reader.version());
  }

  template <bool Owned> static bool must_retain(Entry entry) {
    return Owned ? true : entry.is_atomic();
  }

  /// A host with no pools has no atomic entries, so this never has to do without one.
  static void autorelease([[maybe_unused]] H &host, [[maybe_unused]] void *value) {
    if constexpr (PoolingHost<H>) {
      host.autorelease(value);
    }
  }

  // These three take over the lock.
  template <bool Owned> [[gnu::noinline]] static void *unlock_and_give(Home &shard, void *value) {
    shard.unlock_and_retain(value);
    if constexpr (!Owned) {
      autorelease(shard.host(), value);
    }
    return opaque(value); // Else the caller keeps its own copy, and cannot end in a tail call.
  }
  [[gnu::noinline]] static Status add_owner(Home &shard, Word owner, Word key, Entry entry) {
    const bool added = shard.ordinary.owners.add(owner, key, entry, shard);
    shard.lock.unlock();
    return added ? finish(shard, owner, {}, Change::added_owner)
                 : finish(shard, owner, entry, Change::out_of_memory);
  }
  [[gnu::noinline]] static Status outgrow(Home &shard, Bucket *bucket, Word key, Entry entry) {
    const bool added = shard.ordinary.outgrow(bucket, key, entry, shard);
    shard.lock.unlock();
    return added ? Status::ok : finish(shard, 0, entry, Change::out_of_memory);
  }

  /// What follows a change, with no lock held. `spare` is the old entry, or a new one not stored.
  [[gnu::always_inline]] static Status finish(Home &shard, [[maybe_unused]] Word owner, Entry spare,
                                              Change change) {
    if (spare.holds_reference()) {
      shard.release(spare.object());
    }
    if constexpr (NoticingHost<H>) {
      if (change == Change::added_owner) {
        shard.host().notice(undisguise_owner(owner));
      }
    }
    return change == Change::out_of_memory ? Status::out_of_memory : Status::ok;
  }

  template <bool Owned>
  [[gnu::noinline]] static void *get_slowly(Home &shard, Word owner, Word key) {
    // Each retry means that a writer has made progress. One that is stopped costs none.
    while (!Owned) {
      Reader<Platform> reader(shard.lock);
      const Entry entry = shard.find(owner, key, reader);
      if (reader.is_valid()) {
        if (entry.is_atomic()) {
          break;
        }
        return entry.object();
      }
    }
    shard.lock.lock();
    const Entry entry = shard.find(owner, key, locked);
    if (entry.holds_reference() && must_retain<Owned>(entry)) {
      return unlock_and_give<Owned>(shard, entry.object());
    }
    shard.lock.unlock_unchanged();
    return Owned ? nullptr : entry.object();
  }

  [[gnu::noinline]] static Status change_slowly(Home &shard, Word owner, Word key, Entry entry,
                                                bool is_system) {
    shard.lock.lock();
    const Change change = shard.put(owner, key, entry, is_system);
    shard.lock.unlock();
    return finish(shard, owner, entry, change);
  }

  [[gnu::noinline]] static Status erase_slowly(Home &shard, Word owner, Word key) {
    shard.lock.lock();
    const Entry old = shard.erase(owner, key);
    shard.lock.unlock();
    return finish(shard, owner, old, Change::made);
  }

  [[gnu::noinline]] static bool dealloc_slowly(Home &shard, Word owner) {
    Reader<Platform> reader(shard.lock);
    const bool is_bare = !shard.ordinary.owners.find(owner, reader) &&
                         !shard.may_have_system_entries(owner) && reader.is_valid();
    return !is_bare && Teardown<H, Platform>::run(shard, owner, nullptr);
  }

  template <class Visit, class Records>
  static Status visit_shards(std::span<Home> shards, Visit &visit, Records records) {
    Snapshot<Platform> snapshot;
    for (Home &shard : shards) {
      if (!snapshot.take(shard, records)) {
        return Status::out_of_memory;
      }
      for (const auto &item : snapshot.items()) {
        visit(item);
      }
    }
    return Status::ok;
  }

  static void clear(Home &shard, Map &map) {
    auto steps = [&, cursor = std::uint32_t{0}]() mutable {
      const bool has_owners = map.owners.size() != 0;
      if (has_owners) {
        Teardown<H, Platform>::run(shard, map.owners.any_owner(cursor), nullptr);
      }
      return has_owners;
    };
    if (map.owners.size() != 0) {
      run_to_end_quietly(steps);
    }
  }

  static void on_fork(void *self, ForkStage stage) {
    const auto handle = [stage](SeqLock<Platform> &lock) {
      stage == ForkStage::before ? lock.freeze() : lock.thaw();
    };
    for (Home &shard : static_cast<Engine *>(self)->shards_) {
      // Not covered: a child runs this, but writes no profile.
      if (stage == ForkStage::in_child) {
        shard.pins.clear();
      }
      handle(shard.lock);
    }
    static_cast<Engine *>(self)->services_.for_each_lock(handle);
  }

  std::array<Home, std::size_t{1} << Platform::shard_bits> shards_;
  Services<H, Platform> services_;
  ForkGuard fork_guard_{this, on_fork};
};

} // namespace assoc::dense
