// The DenseMap: an open-addressing index with tombstones, over records that lie packed behind it.
//
//   header | group, group, ... | record, record, ... | room
//
// A group fills a cache line: twelve tags, and twelve buckets that each hold the place and Kind of
// a record. So the index is small, and a lookup nearly always reads one line of it and one record.
//
// A record is an owner and then either two words or, for Kind::list, a KeyList. A new one takes the
// place of a freed one of its length, or else the start of the room.
#pragma once

#include <assoc/dense/entry.hpp>
#include <assoc/dense/hash.hpp>
#include <assoc/dense/heap.hpp>
#include <assoc/dense/key_list.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/tag_row.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace assoc::dense {

/// One writer at a time. `find` may race it, and asks its reader before it follows each pointer.
template <class Platform> class OwnerTable {
  using Bucket = std::uint32_t;
  using Words = std::uint32_t; // A length, or a place counted from the header.

  static constexpr std::size_t width = 12;
  using Tags = TagRow<Platform, width>;

  struct Group {
    Tags tags;
    std::array<Bucket, width> buckets;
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
    Record(Group &group, std::size_t lane, Bucket bucket, Word *block)
        : group_(&group), lane_(lane), words_(block + (bucket >> kind_bits)), bucket_(bucket) {}
    Record(Group &group, std::size_t lane, Word *block)
        : Record(group, lane, Platform::load(group.buckets[lane]), block) {}
    [[nodiscard]] Words place() const { return bucket_ >> kind_bits; }

    Group *group_ = nullptr;
    std::size_t lane_ = 0;
    Word *words_ = nullptr;
    Bucket bucket_ = 0;
  };

  template <class Reader>
  [[nodiscard, gnu::always_inline]] Record find(Word owner, Reader &reader) const {
    Word *const block = Platform::load(block_);
    const std::size_t mask = Platform::load(mask_);
    if (!reader()) [[unlikely]] {
      return {};
    }
    const auto [home, byte] = Platform::Hashes::of_owner(owner);
    for (Path path{home};; path.go_on(owner)) {
      Group &group = group_at(block, path.offset & mask);
      for (unsigned lanes = group.tags.candidates(byte); lanes != 0; lanes &= lanes - 1) {
        const Record record(group, std::countr_zero(lanes), block);
        if (reader() && record.owner() == owner) [[likely]] {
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
    const std::size_t offset =
        reinterpret_cast<Word>(bookmark) - reinterpret_cast<Word>(&group_at(block_, 0));
    Group &group = group_at(block_, offset - (offset % sizeof(Group)));
    return {group, static_cast<std::size_t>(bookmark - group.buckets.data()),
            Platform::load(*bookmark), block_};
  }

  /// Some record of the first group from `index` on that has one. `index` is left at that group.
  [[nodiscard]] Record any_from(std::size_t &index) const {
    for (; index < group_count(); ++index) {
      Group &group = group_at(block_, index * sizeof(Group));
      if (const unsigned lanes = group.tags.used_lanes(); lanes != 0) {
        return {group, static_cast<std::size_t>(std::countr_zero(lanes)), block_};
      }
    }
    return {};
  }

  [[nodiscard]] bool ever_used() const { return Platform::load(mask_) != 0; }
  [[nodiscard]] std::size_t size() const { return Platform::load(header().owners); }
  [[nodiscard]] std::size_t group_count() const { return (mask_ / sizeof(Group)) + 1; }
  [[nodiscard]] std::size_t bytes() const { return Platform::load(header().end) * sizeof(Word); }

  [[nodiscard]] std::size_t spare_lanes() const { return Platform::load(header().spare_lanes); }

  /// Whether a record of this kind fits, for `add` or `reshape`.
  [[nodiscard, gnu::always_inline]] bool has_room_for(Kind kind) const {
    return Platform::load(free_list(kind)) != 0 ||
           Platform::load(header().top) + length_of(kind) <= Platform::load(header().end);
  }

  /// For an owner that is absent, when there is a spare lane. The caller fills in the record.
  [[gnu::always_inline]] Record add(Word owner, Kind kind) {
    Word *const block = block_;
    add_to(header().owners, 1);
    const Lane lane = claim_lane(owner);
    return occupy(block, lane, take_place(block, kind), owner, kind);
  }

  /// Gives the owner a blank record of another kind, in place of its old one.
  [[gnu::always_inline]] Record reshape(Record old, Kind kind) {
    Word *const block = block_;
    const Record record =
        occupy(block, {*old.group_, old.lane_}, take_place(block, kind), old.owner(), kind);
    vacate(block, old);
    return record;
  }

  /// Never fails: without memory for a smaller block, this one stays.
  [[gnu::always_inline]] void erase(Record record, Heap<Platform> &heap) {
    Word *const block = block_;
    Header &counts = header();
    Group &group = *record.group_;
    group.tags.free(record.lane_, counts.spare_lanes);
    add_to(counts.owners, -1);
    vacate(block, record);
    if (Platform::load(counts.live) < Platform::load(counts.sparse_below)) [[unlikely]] {
      rebuild(heap);
    }
  }

  /// Makes room for a record of any kind. False if memory ran out, and nothing has then changed.
  [[gnu::noinline]] bool rebuild(Heap<Platform> &heap) {
    const Words live = Platform::load(header().live);
    const Words spanned = Platform::load(header().top) - first_place();
    // Packing takes the records in the index's order, so it waits until the holes are worth it.
    const bool packs = live < spanned - (spanned / 8);
    OwnerTable fresh;
    if (!fresh.allocate(size(), packs ? live : spanned, heap)) {
      return false;
    }
    Words top = fresh.first_place();
    const Words shift = top - first_place();
    for (std::size_t index = 0; index < group_count(); ++index) {
      Group &group = group_at(block_, index * sizeof(Group));
      for (unsigned lanes = group.tags.used_lanes(); lanes != 0; lanes &= lanes - 1) {
        const Record from(group, std::countr_zero(lanes), block_);
        fresh.adopt(from, packs ? top : from.place() + shift);
        top += length_of(from.kind());
      }
    }
    Platform::store(fresh.header().top, fresh.first_place() + (packs ? live : spanned));
    Platform::store(fresh.header().owners, size());
    Platform::store(fresh.header().live, live);
    destroy(heap);
    Platform::store(block_, fresh.block_);
    Platform::store(mask_, fresh.mask_);
    return true;
  }

  /// Frees the block, after which the table must not be used.
  void destroy(Heap<Platform> &heap) const {
    if (ever_used()) {
      heap.free(reinterpret_cast<std::byte *>(block_), bytes());
    }
  }

private:
  struct Header {
    std::uint32_t owners;
    std::uint32_t spare_lanes;
    Words top; // Where the room starts.
    Words end;
    Words live;
    Words sparse_below;
    std::array<Words, 2> free; // Short and long records, each with the next in place of an owner.
    std::array<std::byte, 32> rest_of_the_line; // Aligns the groups, in a block of whole pages.
  };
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
    Header header;
    Group group;
  } no_block{};

  static constexpr unsigned kind_bits = 3;
  static constexpr Bucket kind_mask = (1U << kind_bits) - 1;
  static constexpr std::uint64_t most_bytes = std::uint64_t{sizeof(Word)} << (32 - kind_bits);
  static constexpr std::size_t most_load = 9; // For each group.
  /// A block made for no more words than this is not worth shrinking.
  static constexpr Words always_kept = 16;

  static Bucket bucket_for(Words place, Kind kind) { return (place << kind_bits) | Bucket(kind); }
  static Words length_of(Kind kind) {
    return 1 + (kind == Kind::list ? sizeof(KeyList<Platform>) / sizeof(Word) : 2);
  }
  static Group &group_at(Word *block, std::size_t offset) {
    return *reinterpret_cast<Group *>(reinterpret_cast<std::byte *>(block) + sizeof(Header) +
                                      offset);
  }
  static Header &header_of(Word *block) { return *reinterpret_cast<Header *>(block); }
  static void add_to(std::uint32_t &count, std::uint32_t amount) {
    Platform::store(count, Platform::load(count) + amount);
  }
  static Words &free_list(Word *block, Kind kind) {
    return header_of(block).free[kind == Kind::list ? 1 : 0];
  }

  [[nodiscard]] Header &header() const { return header_of(block_); }
  [[nodiscard]] Words &free_list(Kind kind) const { return free_list(block_, kind); }
  [[nodiscard]] Words first_place() const {
    return ever_used() ? (sizeof(Header) + (group_count() * sizeof(Group))) / sizeof(Word) : 0;
  }

  /// Gives this table an empty block, with room for half as many words again.
  bool allocate(std::size_t owners, Words words, Heap<Platform> &heap) {
    const std::size_t groups = std::bit_ceil((owners / (most_load - 1)) + 2);
    mask_ = (groups - 1) * sizeof(Group);
    const std::uint64_t wanted =
        (first_place() + (words * std::uint64_t{3} / 2) + length_of(Kind::list)) * sizeof(Word);
    const std::size_t bytes = Heap<Platform>::usable_bytes(static_cast<std::size_t>(wanted));
    // Not covered: a block past the limit, which takes 2.7 GB of records in one shard.
    block_ = reinterpret_cast<Word *>(wanted > most_bytes ? nullptr : heap.allocate(bytes));
    if (block_ == nullptr) {
      return false;
    }
    Platform::store(header().spare_lanes, groups * most_load);
    Platform::store(header().end, bytes / sizeof(Word));
    Platform::store(header().sparse_below, words <= always_kept ? 0 : words / 3);
    for (Words &free : header().free) {
      Platform::store(free, 0);
    }
    for (std::size_t index = 0; index < groups; ++index) {
      group_at(block_, index * sizeof(Group)).tags.reset();
    }
    return true;
  }

  [[gnu::always_inline]] void adopt(Record from, Words place) {
    const Word owner = from.owner();
    const Record to = occupy(block_, claim_lane(owner), place, owner, from.kind());
    for (std::size_t word = 1; word < length_of(from.kind()); ++word) {
      Platform::store(to.words_[word], Platform::load(from.words_[word]));
      Platform::store(from.words_[word], 0); // A pointer left here could hide a leak.
    }
  }

  [[gnu::always_inline]] Lane claim_lane(Word owner) {
    const auto [home, byte] = Platform::Hashes::of_owner(owner);
    for (Path path{home};; path.go_on(owner)) {
      Group &group = group_at(block_, path.offset & mask_);

      if (const std::size_t lane = group.tags.claim(byte, header().spare_lanes);
          lane != Tags::no_lane) [[likely]] {

        return {group, lane};
      }
    }
  }

  [[gnu::always_inline]] static Words take_place(Word *block, Kind kind) {
    Header &counts = header_of(block);
    Words &free = free_list(block, kind);
    add_to(counts.live, length_of(kind));
    if (const Words place = Platform::load(free); place != 0) {
      Platform::store(free, static_cast<Words>(Platform::load(block[place])));
      return place;
    }
    const Words place = Platform::load(counts.top);
    Platform::store(counts.top, place + length_of(kind));
    return place;
  }

  [[gnu::always_inline]] static Record occupy(Word *block, Lane lane, Words place, Word owner,
                                              Kind kind) {
    Platform::store(lane.group.buckets[lane.index], bucket_for(place, kind));
    Platform::store(block[place], owner);
    return {lane.group, lane.index, bucket_for(place, kind), block};
  }

  [[gnu::always_inline]] static void vacate(Word *block, Record record) {
    Words &free = free_list(block, record.kind());
    Platform::store(record.words_[0], Platform::load(free));
    Platform::store(record.second(), 0); // A pointer left here could hide a leak.
    Platform::store(free, record.place());
    add_to(header_of(block).live, -length_of(record.kind()));
  }

  Word *block_ = reinterpret_cast<Word *>(const_cast<Header *>(&no_block.header));
  std::size_t mask_ = 0; // The last group's offset, in bytes.
};

} // namespace assoc::dense
