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

  /// The same for a lone record, which is the commonest, and whose one value needs no list.
  [[gnu::noinline]] static bool run_lone(Home &shard, Word owner, Bucket *bucket) {
    const Record record = shard.ordinary.owners.record_at(bucket);
    // Not covered: it cannot happen, and saying so spares `erase` its tests of the shape.
    if (!record.is(Shape::lone)) {
      __builtin_unreachable();
    }
    const Entry entry = record.read();
    shard.ordinary.owners.erase(record, shard, [](Entry) {});
    const auto unlocked_at = shard.lock.unlock();
    if (entry.holds_reference()) {
      run_each([&]() __attribute__((always_inline)) { shard.release(entry.object()); },
               [&shard, owner, unlocked_at]() __attribute__((always_inline)) {
                 if (!shard.lock.still_at(unlocked_at)) {
                   run(shard, owner, nullptr);
                 }
               });
    }
    return entry.holds_reference();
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

  [[gnu::noinline]] bool detach_and_unlock(Bucket *bucket) {
    const Record record = shard_.ordinary.owners.record_at(bucket);
    if (record.is(Shape::large) && Entries::items_in(record) > Capacity) {
      return hand_over(bucket);
    }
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
