// The lock-free protocol.
//
// Each shard has one SeqLock. Writers hold it. Readers do not: they note the version, read, and
// then ask whether the version still stands. They ignore whether the lock is held, so a writer that
// has been stopped delays no reader. That is sound because of these invariants:
//
// 1. Every store to memory that a reader can reach is a release, and every load by a reader is an
//    acquire. A reader that sees a store therefore sees each version that came before it.
// 2. Within one version, a writer changes what a lookup gives with at most one store: a tag, a
//    value, a bucket or a table's handle. It fills in whatever that store leads to beforehand.
// 3. The version moves on after memory is unlinked, and before it is overwritten or freed.
// 4. Freed memory stays mapped until the store ends, so a late reader reads nonsense but does not
//    fault. It checks the version before it follows any offset or pointer that it has read.
// 5. No host code runs under a lock, and nothing under a lock throws or can be cancelled.
// 6. Locks are taken in this order: the list of stores, shard, arena, page pool.
#pragma once

#include <assoc/dense/system.hpp>

#include <cassert>
#include <cstdint>

namespace assoc::dense {

/// The thread that is inside fork, or zero.
inline Word forking_thread = 0;

/// One word: the version, a bit for `frozen`, and a bit for `held`.
template <class Platform> class SeqLock {
public:
  using Version = std::uint64_t;

  /// Holds the lock for a scope.
  class Guard {
  public:
    explicit Guard(SeqLock &lock) : lock_(lock) { lock.lock(); }
    Guard(const Guard &) = delete;
    Guard &operator=(const Guard &) = delete;
    ~Guard() { lock_.unlock(); }

  private:
    SeqLock &lock_;
  };

  [[nodiscard]] Version version() const { return Platform::load(word_); }
  [[nodiscard]] bool still_at(Version seen) const { return (version() ^ seen) < step; }

  /// Succeeds only if nothing has changed since `seen`, so what was read since then stands.
  bool try_lock(Version seen) {
    return Platform::compare_exchange(word_, idle(seen), idle(seen) | held);
  }

  void lock() {
    if (!try_lock(version())) [[unlikely]] {
      wait_and_lock();
    }
  }

  /// Makes every read under way start again, as invariant 3 asks.
  void advance() { add(step); }
  /// Gives the new version.
  Version unlock() { return add(step - held); }
  /// The same, and quicker, for a holder that locked with try_lock(seen) and has not advanced.
  void unlock(Version seen) {
    assert(version() == (idle(seen) | held));
    Platform::store(word_, idle(seen) + step);
  }
  /// For a holder that changed nothing that readers see.
  void unlock_unchanged() { add(-held); }

  /// Waits for the holder, and then admits only `forking_thread` until `thaw`. That thread must get
  /// in because the host's own fork handlers may use the store.
  void freeze() {
    lock();
    add(frozen - held);
  }
  /// A lock that one of those handlers made is not frozen.
  void thaw() {
    if (const Version word = version(); (word & frozen) != 0) {
      Platform::store(word_, word - frozen);
    }
  }

private:
  static constexpr Version held = 1;
  static constexpr Version frozen = 2;
  static constexpr Version step = 4;

  static Version idle(Version word) { return word & ~(held | frozen); }

  Version add(Version amount) {
    const Version word = version();
    assert((word & held) != 0);
    Platform::store(word_, word + amount);
    return word + amount;
  }

  [[gnu::noinline, gnu::cold]] void wait_and_lock() {
    const bool is_forking =
        __atomic_load_n(&forking_thread, __ATOMIC_RELAXED) == Platform::thread_number();
    const Version obstacles = is_forking ? held : held | frozen;
    for (unsigned attempt = 0;; ++attempt) {
      Platform::back_off(attempt);
      const Version word = version();
      // Not covered: losing the exchange, which only a race does.
      if ((word & obstacles) == 0 && Platform::compare_exchange(word_, word, word | held)) {
        return;
      }
    }
  }

  alignas(sizeof(Version)) Version word_ = 0;
};

// Lookups take one of three readers. `is_valid` says whether all that was read so far belongs to
// one state. `may_go_on` is asked before each further probe, since nonsense may have no end.

/// For the holder of the lock.
struct LockedReader {
  static bool is_valid() { return true; }
  static bool may_go_on() { return true; }
};
inline constexpr LockedReader locked;

/// Takes no lock, and writes nothing.
template <class Platform> class Reader {
public:
  explicit Reader(const SeqLock<Platform> &lock) : lock_(lock), version_(lock.version()) {}

  [[nodiscard, gnu::always_inline]] bool is_valid() const { return lock_.still_at(version_); }
  [[nodiscard]] bool may_go_on() const { return is_valid(); }
  [[nodiscard]] auto version() const { return version_; }

private:
  const SeqLock<Platform> &lock_;
  typename SeqLock<Platform>::Version version_;
};

/// For fast paths. It gives up rather than probe again, which leaves a lookup with no loop.
template <class Platform> class FastReader : public Reader<Platform> {
public:
  using Reader<Platform>::Reader;

  bool may_go_on() {
    gave_up_ = true;
    return false;
  }
  [[nodiscard]] bool gave_up() const { return gave_up_; }

private:
  bool gave_up_ = false;
};

} // namespace assoc::dense
