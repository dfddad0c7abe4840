#pragma once

#include <assoc/dense/entry.hpp>
#include <assoc/dense/seq_lock.hpp>
#include <assoc/policy.hpp>

#include <array>
#include <cstddef>
#include <span>

namespace assoc::dense {

/// A copy of some of a shard's entries, so that a visitor can run with no lock held.
///
/// A collector visits while other threads are stopped, and one of them may hold any lock. So this
/// takes a lock only after it has seen writers make progress, and never uses malloc or the heap.
template <class Platform> class Snapshot {
public:
  struct Item {
    Word owner;
    Word key;
    void *value;
    Policy policy;
  };

  Snapshot() = default;
  Snapshot(const Snapshot &) = delete;
  Snapshot &operator=(const Snapshot &) = delete;
  ~Snapshot() { free_room(); }

  /// Copies the entries of the records that records(owners, reader, visit) visits in each of the
  /// shard's maps. False if memory ran out.
  template <class Shard, class Records> bool take(Shard &shard, Records records) {
    for (unsigned races = 0;;) {
      if (races < 3) {
        Reader<Platform> reader(shard.lock);
        copy(shard, records, reader);
        if (!reader.is_valid()) {
          ++races;
          continue;
        }
      } else {
        shard.lock.lock();
        copy(shard, records, locked);
        shard.lock.unlock_unchanged();
      }
      if (count_ <= room_.size()) {
        return true;
      }
      std::byte *memory = Platform::map(2 * count_ * sizeof(Item), alignof(Item));
      if (memory == nullptr) {
        return false;
      }
      free_room();
      room_ = {reinterpret_cast<Item *>(memory), 2 * count_};
    }
  }

  [[nodiscard]] std::span<const Item> items() const { return room_.first(count_); }

private:
  /// Counts the entries, and copies as many as there is room for.
  template <class Shard, class Records, class AnyReader>
  void copy(const Shard &shard, Records records, AnyReader &reader) {
    count_ = 0;
    for (const bool of_system : {false, true}) {
      records((of_system ? shard.system : shard.ordinary).owners, reader, [&](auto record) {
        record.for_each(reader, [&](auto cell) {
          const Entry entry = cell.read();
          const Policy policy = policy_of(entry.mode);
          const Item item{record.owner(), cell.key(), entry.object(),
                          of_system ? as_system(policy) : policy};
          Entry ordinary;
          const bool is_moving =
              of_system && shard.ordinary.read(item.owner, item.key, reader, ordinary);
          if (is_moving) {
            return;
          }
          if (entry.value != 0 && count_++ < room_.size()) {
            room_[count_ - 1] = item;
          }
        });
      });
    }
  }

  void free_room() {
    if (room_.data() != first_room_.data()) {
      Platform::unmap(reinterpret_cast<std::byte *>(room_.data()), room_.size_bytes());
    }
  }

  std::array<Item, 64> first_room_;
  std::span<Item> room_{first_room_};
  std::size_t count_ = 0;
};

} // namespace assoc::dense
