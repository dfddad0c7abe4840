// The end of an owner: detach its entries, release them, and repeat until it has none. A release
// may end another owner, so what is on the stack during one is kept small.
#pragma once

#include <assoc/dense/detached.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/run_to_end.hpp>
#include <assoc/dense/seq_lock.hpp>
#include <assoc/dense/shard.hpp>

namespace assoc::dense {

template <class H, class Platform> class Teardown {
public:
  [[gnu::noinline]] static void run(Shard<H, Platform> &shard, Word owner) {
    Teardown steps(shard, owner);
    run_to_end(steps);
  }

  [[gnu::always_inline]] bool operator()() {
    void *value = next_value();
    if (value != nullptr) {
      shard_.host().release(value);
    }
    return value != nullptr;
  }

private:
  Teardown(Shard<H, Platform> &shard, Word owner) : shard_(shard), owner_(owner) {}

  [[gnu::noinline]] void *next_value() {
    do {
      for (Detached<Platform> *entries : {&ordinary_, &system_}) {
        if (void *value = entries->take(shard_.heap())) {
          return value;
        }
      }
    } while (detach());
    return nullptr;
  }

  /// False if there was nothing to detach.
  bool detach() {
    const typename SeqLock<Platform>::Guard guard(shard_.lock);
    const bool had_ordinary = shard_.detach(shard_.ordinary, owner_, ordinary_);
    return shard_.detach(shard_.system, owner_, system_) || had_ordinary;
  }

  Shard<H, Platform> &shard_;
  Word owner_;
  Detached<Platform> ordinary_;
  Detached<Platform> system_;
};

/// The first round, for an owner whose record has been found, in a shard with no system entries.
template <class H, class Platform> class HastyTeardown {
  using Bookmark = typename OwnerMap<Platform>::Bookmark;

public:
  /// Takes over the lock.
  [[gnu::noinline]] static void run(Shard<H, Platform> &shard, Word owner, Bookmark record) {
    HastyTeardown steps(shard, owner);
    steps.detach_and_unlock(record);
    run_to_end(steps);
  }

  [[gnu::always_inline]] bool operator()() {
    if (shard_.release_next(entries_)) {
      return true;
    }
    // A release may have given the owner new entries, unless the shard is as it was left.
    if (!shard_.lock.still_at(detached_at_)) {
      Teardown<H, Platform>::run(shard_, owner_);
    }
    return false;
  }

private:
  HastyTeardown(Shard<H, Platform> &shard, Word owner) : shard_(shard), owner_(owner) {}

  [[gnu::noinline]] void detach_and_unlock(Bookmark record) {
    shard_.ordinary.detach(shard_.ordinary.record_at(record), entries_, shard_.heap());
    detached_at_ = shard_.lock.unlock();
  }

  Shard<H, Platform> &shard_;
  Word owner_;
  typename SeqLock<Platform>::Version detached_at_ = 0;
  Detached<Platform> entries_;
};

} // namespace assoc::dense
