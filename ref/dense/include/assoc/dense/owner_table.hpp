// The DenseMap: an open-addressing index with tombstones, over records that lie packed behind it.
//
//   header | group, group, ... | record, record, ... | room
//
// A group fills a cache line: twelve tags, and twelve buckets that each hold the place and Kind of
// a record. So the index is small, and a lookup nearly always reads one line of it and one record.
#pragma once

#include <assoc/dense/entry.hpp>
#include <assoc/dense/hash.hpp>
#include <assoc/dense/heap.hpp>
#include <assoc/dense/key_list.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/record_space.hpp>
#include <assoc/dense/tag_row.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace assoc::dense {

/// One writer at a time. `find` may race it, and asks its reader before it follows each pointer.
template <class Platform> class OwnerTable {
  using Bucket = std::uint32_t;
  using Space = RecordSpace<Platform>;

  static constexpr std::size_t width = 12;
  using Tags = TagRow<Platform, width>;

  struct Group {
    Tags tags;
    std::array<Bucket, width> buckets;
  };
  struct Block {
    Space records;
    std::uint32_t owners;
    std::uint32_t spare_lanes;
    std::array<std::byte, 32> rest_of_the_line; // Aligns the groups, in a block of whole pages.

    Group &group_at(std::size_t offset) {
      return *reinterpret_cast<Group *>(reinterpret_cast<std::byte *>(this + 1) + offset);
    }
  };

public:
  /// A Record in one word, for the holder of the lock.
  using Bookmark = Bucket *;

  /// An owner's record, or none. A rebuild outdates it.
  class Record {
  public:
    Record() = default;
    explicit operator bool() const { return group_ != nullptr; }
    [[nodiscard]] Kind kind() const { return static_cast<Kind>(bucket_ & kind_mask); }
    [[nodiscard]] Word owner() const { return Platform::load(words_[0]); }
    [[nodiscard]] Word &first() const { return words_[1]; }
    [[nodiscard]] Word &second() const { return words_[2]; }
    [[nodiscard]] KeyList<Platform> &list() const {
      return *reinterpret_cast<KeyList<Platform> *>(words_ + 1);
    }
    [[nodiscard]] Bookmark bookmark() const { return &group_->buckets[lane_]; }
    /// To a kind whose record is as long.
    void change_kind(Kind kind) const {
      Platform::store(group_->buckets[lane_], bucket_for(place(), kind));
    }

  private:
    friend OwnerTable;
    Record(Group &group, std::size_t lane, Bucket bucket, Block &block)
        : group_(&group), lane_(lane), words_(block.records.at(bucket >> kind_bits)),
          bucket_(bucket) {}
    Record(Group &group, std::size_t lane, Block &block)
        : Record(group, lane, Platform::load(group.buckets[lane]), block) {}
    [[nodiscard]] Words place() const { return bucket_ >> kind_bits; }

    Group *group_ = nullptr;
    std::size_t lane_ = 0;
    Word *words_ = nullptr;
    Bucket bucket_ = 0;
  };

  template <class Reader>
  [[nodiscard, gnu::always_inline]] Record find(Word owner, Reader &reader) const {
    Block &block = *Platform::load(block_);
    const std::size_t mask = Platform::load(mask_);
    if (!reader()) [[unlikely]] {
      return {};
    }
    const auto [home, byte] = Platform::Hashes::of_owner(owner);
    for (Path path{home};; path.go_on(owner)) {
      Group &group = block.group_at(path.offset & mask);
      for (unsigned lanes = group.tags.candidates(byte); lanes != 0; lanes &= lanes - 1) {
        const std::size_t lane = std::countr_zero(lanes);
        const Bucket bucket = Platform::load(group.buckets[lane]);
        if (!reader()) [[unlikely]] {
          return {};
        }
        if (const Record record(group, lane, bucket, block); record.owner() == owner) [[likely]] {
          return record;
        }
        if (!reader.probes_on()) {
          return {};
        }
      }
      if (!group.tags.is_passed() || !reader.probes_on()) [[likely]] {
        return {};
      }
    }
  }

  [[nodiscard, gnu::always_inline]] Record record_at(Bookmark bookmark) const {
    const std::size_t offset = reinterpret_cast<Word>(bookmark) - reinterpret_cast<Word>(&group(0));
    Group &home = group(offset / sizeof(Group));
    return {home, static_cast<std::size_t>(bookmark - home.buckets.data()),
            Platform::load(*bookmark), *block_};
  }

  /// Some record of the first group from `index` on that has one. `index` is left at that group.
  [[nodiscard]] Record any_from(std::size_t &index) const {
    for (; index < group_count(); ++index) {
      if (const unsigned lanes = group(index).tags.used_lanes(); lanes != 0) {
        return {group(index), static_cast<std::size_t>(std::countr_zero(lanes)), *block_};
      }
    }
    return {};
  }

  [[nodiscard]] bool ever_used() const { return Platform::load(mask_) != 0; }
  [[nodiscard]] std::size_t size() const { return Platform::load(block_->owners); }
  [[nodiscard]] std::size_t spare_lanes() const { return Platform::load(block_->spare_lanes); }
  /// Whether a record of this kind fits, for `add` or `reshape`.
  [[nodiscard]] bool has_room_for(Kind kind) const { return block_->records.has_room_for(kind); }

  /// For an owner that is absent, when there is a spare lane. The caller fills in the record.
  [[gnu::always_inline]] Record add(Word owner, Kind kind) {
    Block &block = *block_;
    Platform::store(block.owners, Platform::load(block.owners) + 1);
    const Lane lane = claim_lane(owner);
    return occupy(block, lane, block.records.take(kind), owner, kind);
  }

  /// Gives the owner a blank record of another kind, in place of its old one.
  [[gnu::always_inline]] Record reshape(Record old, Kind kind) {
    Block &block = *block_;
    const Record record =
        occupy(block, {*old.group_, old.lane_}, block.records.take(kind), old.owner(), kind);
    block.records.give_back(old.place(), old.kind());
    return record;
  }

  /// Never fails: without memory for a smaller block, this one stays.
  [[gnu::always_inline]] void erase(Record record, Heap<Platform> &heap) {
    Block &block = *block_;
    record.group_->tags.free(record.lane_, block.spare_lanes);
    Platform::store(block.owners, Platform::load(block.owners) - 1);
    block.records.give_back(record.place(), record.kind());
    if (block.records.is_sparse()) [[unlikely]] {
      rebuild(heap);
    }
  }

  /// Makes room for a record of any kind. False if memory ran out, and nothing has then changed.
  [[gnu::noinline]] bool rebuild(Heap<Platform> &heap) {
    const Words live = block_->records.live();
    const Words spanned = block_->records.top() - first_place();
    // Packing loses the order in which the records were made, so it waits for enough holes.
    const bool packs = live < spanned - (spanned / 8);
    OwnerTable fresh;
    if (!fresh.allocate(size(), packs ? live : spanned, live, heap)) {
      return false;
    }
    Words top = fresh.first_place();
    const Words shift = top - first_place();
    for (std::size_t index = 0; index < group_count(); ++index) {
      for (unsigned lanes = group(index).tags.used_lanes(); lanes != 0; lanes &= lanes - 1) {
        const Record from(group(index), std::countr_zero(lanes), *block_);
        fresh.adopt(from, packs ? top : from.place() + shift);
        top += Space::length_of(from.kind());
      }
    }
    destroy(heap);
    Platform::store(block_, fresh.block_);
    Platform::store(mask_, fresh.mask_);
    return true;
  }

  /// Frees the block, after which the table must not be used.
  void destroy(Heap<Platform> &heap) const {
    if (ever_used()) {
      heap.free(reinterpret_cast<std::byte *>(block_), block_->records.end() * sizeof(Word));
    }
  }

private:
  /// The groups that a search for an owner tries.
  struct Path {
    std::size_t offset;
    std::uint64_t probe = 0;

    void go_on(Word owner) {
      probe = next_probe(probe, owner);
      offset = static_cast<std::size_t>(probe >> 32);
    }
  };
  struct Lane {
    Group &group;
    std::size_t index;
  };

  /// One empty group and no room, so that a table with no block needs no special case.
  static constexpr struct {
    Block block;
    Group group;
  } no_block{};

  static constexpr unsigned kind_bits = 3;
  static constexpr Bucket kind_mask = (1U << kind_bits) - 1;
  static constexpr std::uint64_t most_bytes = std::uint64_t{sizeof(Word)} << (32 - kind_bits);
  static constexpr std::size_t most_load = 9; // For each group.

  static Bucket bucket_for(Words place, Kind kind) { return (place << kind_bits) | Bucket(kind); }

  [[nodiscard]] std::size_t group_count() const { return (mask_ / sizeof(Group)) + 1; }
  [[nodiscard]] Group &group(std::size_t index) const {
    return block_->group_at(index * sizeof(Group));
  }
  [[nodiscard]] Words first_place() const {
    return ever_used() ? (sizeof(Block) + (group_count() * sizeof(Group))) / sizeof(Word) : 0;
  }

  /// Gives this table a block for records that span so many words, and half as many again.
  bool allocate(std::size_t owners, Words spanned, Words live, Heap<Platform> &heap) {
    const std::size_t groups = std::bit_ceil((owners / (most_load - 1)) + 2);
    mask_ = (groups - 1) * sizeof(Group);
    const std::uint64_t wanted =
        (first_place() + (spanned * std::uint64_t{3} / 2) + Space::length_of(Kind::list)) *
        sizeof(Word);
    const std::size_t bytes = Heap<Platform>::usable_bytes(static_cast<std::size_t>(wanted));
    // Not covered: a block past the limit, which takes 2.7 GB of records in one shard.
    block_ = reinterpret_cast<Block *>(wanted > most_bytes ? nullptr : heap.allocate(bytes));
    if (block_ == nullptr) {
      return false;
    }
    block_->records.start(first_place() + spanned, bytes / sizeof(Word), live);
    Platform::store(block_->owners, owners);
    Platform::store(block_->spare_lanes, groups * most_load);
    for (std::size_t index = 0; index < groups; ++index) {
      group(index).tags.reset();
    }
    return true;
  }

  [[gnu::always_inline]] void adopt(Record from, Words place) {
    const Word owner = from.owner();
    const Record to = occupy(*block_, claim_lane(owner), place, owner, from.kind());
    for (std::size_t word = 1; word < Space::length_of(from.kind()); ++word) {
      Platform::store(to.words_[word], Platform::load(from.words_[word]));
      Platform::store(from.words_[word], 0); // A pointer left here could hide a leak.
    }
  }

  [[gnu::always_inline]] Lane claim_lane(Word owner) {
    Block &block = *block_;
    const auto [home, byte] = Platform::Hashes::of_owner(owner);
    for (Path path{home};; path.go_on(owner)) {
      Group &group = block.group_at(path.offset & mask_);
      if (const std::size_t lane = group.tags.claim(byte, block.spare_lanes); lane != Tags::no_lane)
          [[likely]] {
        return {group, lane};
      }
    }
  }

  [[gnu::always_inline]] static Record occupy(Block &block, Lane lane, Words place, Word owner,
                                              Kind kind) {
    Platform::store(lane.group.buckets[lane.index], bucket_for(place, kind));
    Platform::store(*block.records.at(place), owner);
    return {lane.group, lane.index, bucket_for(place, kind), block};
  }

  Block *block_ = const_cast<Block *>(&no_block.block);
  std::size_t mask_ = 0; // The last group's offset, in bytes.
};

} // namespace assoc::dense
