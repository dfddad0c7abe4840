#pragma once

#include <assoc/dense/detached.hpp>
#include <assoc/dense/run_to_end.hpp>
#include <assoc/dense/shard.hpp>

#include <cstddef>

namespace assoc::dense {

/// The end of an owner: detach its entries, release them, and repeat until it has none.
///
/// A release may end another owner, so a dying chain has one of these on the stack for each link.
/// It therefore has room for only a few references, and hands an owner with more to a larger one.
template <class H, class Platform, std::size_t Capacity = small_width> class Teardown {
  using Home = Shard<H, Platform>;
  using Record = typename Home::Record;
  using Entries = Detached<Platform, Capacity>;
  using Larger = Teardown<H, Platform, 2 * large_width>;

public:
  /// Whether any value was released. A caller that gives a `bucket` hands over the lock, and
  /// vouches that the owner has that ordinary record, and no system entries.
  [[gnu::noinline]] static bool run(Home &shard, Word owner, Bucket *bucket) {
    Teardown steps(shard, owner);
    bucket != nullptr ? steps.detach_and_unlock(bucket) : steps.lock_and_detach();
    run_to_end(steps);
    return steps.released_;
  }

  /// One step. False when there are no more.
  [[gnu::always_inline]] bool operator()() {
    if (void *value = entries_.take(*shard_.heap)) {
      released_ = true;
      shard_.release(value);
      return true;
    }
    // A release may have given the owner new entries, unless the shard is as it was left.
    if (shard_.lock.still_at(unlocked_at_)) [[likely]] {
      return false;
    }
    return lock_and_detach();
  }

private:
  Teardown(Home &shard, Word owner) : shard_(shard), owner_(owner) {}

  // These give false if they leave nothing to do.

  [[gnu::always_inline]] bool detach_and_unlock(Bucket *bucket) {
    const Record record = shard_.ordinary.owners.record_at(bucket);
    return record.is(Shape::lone) ? detach_and_unlock(record) : detach_keys_and_unlock(bucket);
  }

  [[gnu::noinline]] bool detach_keys_and_unlock(Bucket *bucket) {
    const Record record = shard_.ordinary.owners.record_at(bucket);
    const bool fits = !record.is(Shape::large) || Entries::items_in(record) <= Capacity;
    return fits ? detach_and_unlock(record) : hand_over(bucket);
  }

  [[gnu::always_inline]] bool detach_and_unlock(Record record) {
    entries_.detach(shard_.ordinary, record, shard_);
    unlocked_at_ = shard_.lock.unlock();
    return true;
  }

  [[gnu::noinline]] bool lock_and_detach() {
    shard_.lock.lock();
    const Record ordinary = shard_.ordinary.owners.find(owner_, locked);
    const Record system = shard_.system.owners.find(owner_, locked);
    if (Entries::items_in(ordinary) + Entries::items_in(system) > Capacity) {
      shard_.lock.unlock_unchanged();
      return hand_over(nullptr);
    }
    // What is detached first is released last.
    if (system) {
      entries_.detach(shard_.system, system, shard_);
      shard_.refresh_filter();
    }
    if (ordinary) {
      entries_.detach(shard_.ordinary, ordinary, shard_);
    }
    unlocked_at_ = shard_.lock.unlock();
    return ordinary || system;
  }

  bool hand_over(Bucket *bucket) {
    released_ |= Larger::run(shard_, owner_, bucket);
    unlocked_at_ = shard_.lock.version();
    return false;
  }

  Home &shard_;
  Word owner_;
  typename SeqLock<Platform>::Version unlocked_at_ = 0;
  Entries entries_;
  bool released_ = false;
};

} // namespace assoc::dense
