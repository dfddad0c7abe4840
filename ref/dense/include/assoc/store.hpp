#pragma once

#include <assoc/dense/fork_guard.hpp>
#include <assoc/dense/heap.hpp>
#include <assoc/dense/owner_map.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/run_to_end.hpp>
#include <assoc/dense/shard.hpp>
#include <assoc/host.hpp>
#include <assoc/policy.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace assoc {

/// Associated objects for a Host's objects, as SPEC.md describes them. Every call is thread-safe.
///
/// Ownership: arguments are borrowed, and the caller keeps them alive during the call. A result is
/// borrowed too: from the entry, or with an atomic policy from the host's autorelease pool.
/// Errors: a refusal is a Status. An exception from the host passes through with no lock held.
template <Host H, class Platform = dense::NativePlatform> class Store {
public:
  struct Result {
    Status status;
    void *value;
  };

  /// H may be a reference, to a host that outlives the store.
  explicit Store(H host = {}) : host_(std::forward<H>(host)) {}
  Store(const Store &) = delete;
  Store &operator=(const Store &) = delete;

  /// Releases every value that is still held.
  ~Store() {
    while (owner_count() != 0) {
      for (Shard &shard : shards_) {
        clear(shard.ordinary);
        clear(shard.system);
      }
    }
  }

  H &host() { return host_; }

  /// Gives the key a value or, with null, erases it.
  [[gnu::always_inline]] Status set(void *owner, const void *key, void *value, Policy policy) {
    return set_if(owner, key, value, policy, [](const Shard &, Entry) { return true; });
  }

  /// Null if the key has no value.
  [[gnu::always_inline]] void *get(const void *owner, const void *key) {
    const Shard &shard = shard_of(owner);
    Read consistent(shard.lock);
    const Entry entry = shard.find(disguise(owner), word(key), consistent);
    if (entry.kind == Kind::atomic) {
      return get_atomic(owner, key, consistent.version(), entry.object());
    }
    return consistent() ? entry.object() : get_locked(owner, key);
  }

  /// Erases all of an owner's entries but the system ones.
  void remove_all(void *owner) {
    if (!may_have_entries(owner)) {
      return;
    }
    Detached entries;
    {
      Shard &shard = shard_of(owner);
      const Guard guard(shard.lock);
      shard.ordinary.detach(disguise(owner), entries, heap_);
    }
    auto steps = [&] { return release_next(entries); };
    dense::run_to_end(steps);
  }

  /// The host calls this as an owner dies: after its destructors, and before its memory is freed.
  [[gnu::always_inline]] void dealloc(void *owner) {
    if (may_have_entries(owner)) {
      tear_down(owner);
    }
  }

  /// Sets only if the key's value is `expected`, which is null for none; else Status::mismatch.
  Status compare_and_set(void *owner, const void *key, const void *expected, void *value,
                         Policy policy) {
    if (owner == nullptr && value == nullptr && expected != nullptr) {
      return Status::mismatch;
    }
    return set_if(owner, key, value, policy, [&](const Shard &shard, Entry) {
      return shard.find(disguise(owner), word(key), Shard::locked).value == word(expected);
    });
  }

  /// Gets the key's value, first setting it from make() if it has none. Racing callers may each
  /// make one, and all get the same. make() gives null, or a reference that this call releases.
  /// Policy::assign is refused, since nothing would keep the new value alive.
  template <class Make>
  Result get_or_create(void *owner, const void *key, Policy policy, Make make) {
    if (const Status status = refusal(owner, true, policy); status != Status::ok) {
      return {status, nullptr};
    }
    if (kind_of(policy) == Kind::assigned) {
      return {Status::unknown_policy, nullptr};
    }
    if (void *value = get(owner, key)) {
      return {Status::ok, value};
    }
    void *made = make();
    if (made == nullptr) {
      return {Status::ok, nullptr};
    }
    Entry winner;
    const auto is_first = [&](const Shard &shard, Entry own) {
      const Entry found = shard.find(disguise(owner), word(key), Shard::locked);
      winner = found.value != 0 ? found : own;
      retain_if_atomic(winner);
      return found.value == 0;
    };
    Status status = Status::ok;
    dense::run_each([&] { status = set_if(owner, key, made, policy, is_first); },
                    [&] { autorelease_if_atomic(winner); }, [&] { host_.release(made); });
    if (status == Status::ok || status == Status::mismatch) {
      return {Status::ok, winner.object()};
    }
    return {status, nullptr};
  }

  /// Writes the keys that have a value at one instant, system entries aside, in no fixed order.
  /// Gives their number, which may be more than `out` has room for.
  std::size_t keys(const void *owner, std::span<const void *> out) {
    Shard &shard = shard_of(owner);
    Guard guard(shard.lock);
    guard.keep_version();
    std::size_t count = 0;
    shard.ordinary.for_each_entry(disguise(owner), [&](Word key, Entry entry) {
      if (entry.value != 0 && count++ < out.size()) {
        out[count - 1] = reinterpret_cast<const void *>(key);
      }
    });
    return count;
  }

  /// For diagnostics. An owner with both ordinary and system entries counts twice.
  std::size_t owner_count() {
    std::size_t count = 0;
    for (Shard &shard : shards_) {
      const Guard guard(shard.lock);
      count += shard.ordinary.owner_count() + shard.system.owner_count();
    }
    return count;
  }

  /// For diagnostics: memory taken for tables and not yet given back.
  std::size_t resident_bytes() { return heap_.resident_bytes(); }

private:
  using Word = dense::Word;
  using Entry = dense::Entry;
  using Kind = dense::Kind;
  using Shard = dense::Shard<Platform>;
  using Map = typename Shard::Map;
  using Detached = typename Map::Detached;
  using Guard = typename dense::SeqLock<Platform>::Guard;
  using Read = typename dense::SeqLock<Platform>::Read;
  using Version = typename dense::SeqLock<Platform>::Version;

  /// Neighbours share a shard, so owners made together are found in one warm table, and threads
  /// that allocate from different regions seldom share a lock.
  static constexpr unsigned region_bits = 16;

  static Word word(const void *pointer) { return reinterpret_cast<Word>(pointer); }
  /// To a leak checker, the result does not look like a pointer to the owner.
  static Word disguise(const void *owner) { return ~word(owner); }

  Shard &shard_of(const void *owner) {
    return shards_[dense::spread(word(owner) >> region_bits, Platform::shard_bits)];
  }

  static Policy without_system(Policy policy) { return Policy{Word(policy) & ~system_bit}; }

  static bool is_known(Policy policy) {
    switch (without_system(policy)) {
    case Policy::assign:
    case Policy::retain_nonatomic:
    case Policy::copy_nonatomic:
    case Policy::retain:
    case Policy::copy:
      return true;
    }
    return false;
  }

  // Of the known policies, these bits are set in all that hold a reference, copy, or are atomic.
  static bool copies(Policy policy) { return (Word(policy) & 2) != 0; }
  static Kind kind_of(Policy policy) {
    return static_cast<Kind>((Word(policy) & 1) + ((Word(policy) >> 8) & 1));
  }

  [[gnu::always_inline]] Status refusal(void *owner, bool has_value, Policy policy) {
    if (owner == nullptr) [[unlikely]] {
      return has_value ? Status::nil_owner : Status::ok;
    }
    if (!is_known(policy)) [[unlikely]] {
      return Status::unknown_policy;
    }
    if constexpr (ForbiddingHost<H>) {
      if (host_.forbids(owner)) [[unlikely]] {
        return Status::forbidden;
      }
    }
    return Status::ok;
  }

  [[gnu::always_inline]] Entry acquire(void *value, Policy policy) {
    const Kind kind = kind_of(policy);
    if (copies(policy)) {
      void *copy = host_.copy(value);
      return {word(copy), copy != nullptr ? kind : Kind::assigned};
    }
    if (kind != Kind::assigned) {
      host_.retain(value);
    }
    return {word(value), kind};
  }

  /// Acquires, changes the entry under the lock if `allowed(shard, new_entry)`, and then releases.
  template <class Condition>
  [[gnu::always_inline]] Status set_if(void *owner, const void *key, void *value, Policy policy,
                                       Condition allowed) {
    Status status = refusal(owner, value != nullptr, policy);
    if (status != Status::ok) [[unlikely]] {
      return status;
    }
    Entry spare; // The new entry until it is stored, and then the old one.
    if (value != nullptr) {
      spare = acquire(value, policy);
      // Before the entry shows, or a remove that follows a get of it could see no mark.
      if constexpr (MarkingHost<H>) {
        host_.mark(owner);
      }
    }
    auto put = Shard::Put::replaced;
    {
      Shard &shard = shard_of(owner);
      const Guard guard(shard.lock);
      if (!allowed(shard, spare)) {
        status = Status::mismatch;
      } else if (value == nullptr) {
        spare = shard.erase(disguise(owner), word(key), heap_);
      } else {
        put = shard.put(disguise(owner), word(key), spare, policy != without_system(policy), heap_);
      }
    }
    if (spare.holds_reference()) {
      host_.release(spare.object());
    }
    if constexpr (NoticingHost<H>) {
      if (put == Shard::Put::added_owner) {
        host_.notice(owner);
      }
    }
    return put == Shard::Put::out_of_memory ? Status::out_of_memory : status;
  }

  void retain_if_atomic(Entry entry) {
    if (entry.kind == Kind::atomic) {
      host_.retain(entry.object());
    }
  }

  void autorelease_if_atomic(Entry entry) {
    if (entry.kind == Kind::atomic) {
      host_.autorelease(entry.object());
    }
  }

  /// Taking the lock at the version that was read shows that `value` is still the entry's.
  [[gnu::noinline]] void *get_atomic(const void *owner, const void *key, Version version,
                                     void *value) {
    Shard &shard = shard_of(owner);
    if (!shard.lock.try_lock(version)) [[unlikely]] {
      return get_locked(owner, key);
    }
    {
      Guard guard(shard.lock, version);
      guard.keep_version();
      host_.retain(value);
    }
    host_.autorelease(value);
    return value;
  }

  /// For a get that met a writer. Waiting for the lock cannot starve as retrying could.
  [[gnu::noinline]] void *get_locked(const void *owner, const void *key) {
    Entry entry;
    {
      Shard &shard = shard_of(owner);
      Guard guard(shard.lock);
      guard.keep_version();
      entry = shard.find(disguise(owner), word(key), Shard::locked);
      retain_if_atomic(entry);
    }
    autorelease_if_atomic(entry);
    return entry.object();
  }

  [[gnu::always_inline]] bool may_have_entries(void *owner) {
    if constexpr (MarkingHost<H>) {
      if (owner == nullptr || !host_.is_marked(owner)) {
        return false;
      }
    }
    const Shard &shard = shard_of(owner);
    Read consistent(shard.lock);
    return shard.contains(disguise(owner), consistent) || !consistent();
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
    Store &store;
    void *owner;
    Detached ordinary{};
    Detached system{};
    Version detached_at = 0;

    [[gnu::always_inline]] bool operator()() {
      if (store.release_next(ordinary) || store.release_next(system)) {
        return true;
      }
      // A release may have given the owner new entries, unless the shard is as it was left.
      return !store.shard_of(owner).lock.still_at(detached_at) && detach();
    }

    [[gnu::noinline]] bool detach() {
      Shard &shard = store.shard_of(owner);
      const Guard guard(shard.lock);
      detached_at = guard.next_version();
      const bool had_ordinary = shard.ordinary.detach(disguise(owner), ordinary, store.heap_);
      const bool had_system =
          shard.system.ever_used() && shard.system.detach(disguise(owner), system, store.heap_);
      return had_ordinary || had_system;
    }
  };

  [[gnu::noinline]] void tear_down(void *owner) {
    Teardown steps{*this, owner};
    steps.detach();
    dense::run_to_end(steps);
  }

  void clear(Map &map) {
    for (std::size_t cursor = 0; map.owner_count() != 0;) {
      tear_down(reinterpret_cast<void *>(~map.any_owner(cursor)));
    }
  }

  static void set_all_locked(void *self, bool locked) {
    const auto set_locked = [locked](dense::SeqLock<Platform> &lock) {
      locked ? static_cast<void>(lock.lock()) : lock.unlock();
    };
    for (Shard &shard : static_cast<Store *>(self)->shards_) {
      set_locked(shard.lock);
    }
    static_cast<Store *>(self)->heap_.for_each_lock(set_locked);
  }

  std::array<Shard, std::size_t{1} << Platform::shard_bits> shards_;
  [[no_unique_address]] H host_;
  dense::Heap<Platform> heap_;
  dense::ForkGuard fork_guard_{this, set_all_locked};
};

} // namespace assoc
