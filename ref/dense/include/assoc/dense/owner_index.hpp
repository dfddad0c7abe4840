// Owner to record. One block of memory holds both the index and the records:
//
//   header | group, group, ... | record, record, ... | room
//
// A group fills a cache line with twelve tags and twelve buckets. So the index is small, and a
// lookup nearly always reads one line of it and then one record.
//
// A new record takes the place of a freed one of its shape, or else the start of the room. When
// neither will do, or the index is at its limit, everything moves to a new block.
#pragma once

#include <assoc/dense/heap.hpp>
#include <assoc/dense/record.hpp>
#include <assoc/dense/seq_lock.hpp>
#include <assoc/dense/table.hpp>

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>

namespace assoc::dense {

/// What a change needs besides the map: the lock, which the caller holds, and memory.
template <class Platform> struct Writer {
  SeqLock<Platform> lock;
  Heap<Platform> *heap = nullptr;
};

/// One writer at a time, whom `find` and `for_each` may race. A rebuild outdates every Record.
template <class Platform> class OwnerIndex {
public:
  using Record = dense::Record<Platform>;
  using Writer = dense::Writer<Platform>;

  template <class Reader>
  [[nodiscard, gnu::always_inline]] Record find(Word owner, Reader &reader) const {
    const Index index(Platform::load(handle_));
    Record record;
    const auto has_owner = [&](Slot slot) __attribute__((always_inline)) {
      record = record_in(index, slot.group->buckets[slot.lane]);
      return reader.is_valid() && record.owner() == owner;
    };
    return index.find(Platform::Hashes::of_owner(owner), owner, reader, has_owner) ? record
                                                                                   : Record{};
  }

  /// Calls visit(record) for each owner, for as long as the reader is valid.
  template <class Reader, class Visit> void for_each(Reader &reader, Visit visit) const {
    const Index index(Platform::load(handle_));
    index.for_each([&](Slot slot) {
      if (const Record record = record_in(index, slot.group->buckets[slot.lane]);
          reader.is_valid()) {
        visit(record);
      }
    });
  }

  /// A bucket stands for its record in a call, where it takes one register and not three.
  [[nodiscard]] Record record_at(Bucket *bucket) const { return record_in(index(), *bucket); }
  [[nodiscard]] std::size_t size() const { return header().load.size; }

  /// Reusing `cursor` makes a run of calls linear. REQUIRES: size() is not zero.
  [[nodiscard]] Word any_owner(std::uint32_t &cursor) const {
    for (;; cursor = 0) {
      if (const Slot slot = index().any_from(cursor)) {
        return record_at(&slot.group->buckets[slot.lane]).owner();
      }
    }
  }

  /// Gives an absent owner a lone record. False if memory ran out.
  [[gnu::always_inline]] bool add(Word owner, Word key, Entry entry, Writer &writer) {
    if ((header().load.spare == 0 || !has_room_for(Shape::lone)) && !grow(Shape::lone, writer))
        [[unlikely]] {
      return false;
    }
    const Record record = take(nullptr, owner, Shape::lone);
    Platform::store(record.words[1], key);
    record.set_value(entry.value);
    link(owner, record.bits | entry.mode);
    return true;
  }

  /// Gives the record again, which may have moved, or none if memory ran out.
  [[gnu::always_inline]] Record make_room(Record record, Shape shape, Writer &writer) {
    if (has_room_for(shape)) [[likely]] {
      return record;
    }
    const Word owner = record.owner();
    return grow(shape, writer) ? find(owner, locked) : Record{};
  }

  [[nodiscard, gnu::always_inline]] bool has_room_for(Shape shape) const {
    return first_free(shape) != 0 || header().top + Record::length_of(shape) <= header().end;
  }

  /// Moves an owner to a new record, which fill(fresh) fills in. REQUIRES: room for it.
  template <class Fill>
  [[gnu::always_inline]] void reshape(Record old, Shape shape, Writer &writer, Fill fill) {
    const Record fresh = take(old.bucket, old.owner(), shape);
    fill(fresh);
    Platform::store(*fresh.bucket, fresh.bits);
    give_back(old, writer, [](Entry) {});
  }

  /// Never fails: without memory for a smaller block, this one stays. It calls keep(entry) for each
  /// entry in the record itself. An external table is the caller's to free.
  template <class Keep>
  [[gnu::always_inline]] void erase(Record record, Writer &writer, Keep keep) {
    auto *group = reinterpret_cast<Group *>(reinterpret_cast<Word>(record.bucket) & -sizeof(Group));
    Header &head = header();
    Index::erase({group, static_cast<std::size_t>(record.bucket - group->buckets.data())},
                 &head.load);
    give_back(record, writer, keep);
    if (head.live < head.sparse_below || head.sparse_erasures != 0) [[unlikely]] {
      consider_shrinking(writer);
    }
  }

  /// Moves to the smallest block that will do, or to none, and forgets the working size.
  void trim(Writer &writer) {
    if (size() == 0) {
      replace_block(OwnerIndex(), writer);
    } else {
      rebuild({}, 0, 0, writer);
    }
  }

private:
  struct Group {
    TagRow<Platform, 12> tags;
    std::array<Bucket, 12> buckets;
  };
  using Index = Table<Platform, Group>;
  using Slot = typename Index::Slot;

  // A block shrinks as soon as it is sparse, so memory comes back after a one-off peak. But one
  // that grows back to a size that it gave up is being filled and drained in turn. It gets
  // `patience`, and shrinks only after that many erasures in a row have left it sparse.
  struct alignas(Index::alignment) Header {
    Load load;
    Words top; // Where the room starts.
    Words end;
    Words live; // The length of all records in use.
    Words sparse_below;
    Words given_up; // The largest `end` that this index has shrunk from.
    std::uint32_t patience;
    std::uint32_t sparse_erasures;
    std::array<Words, 4> free; // For each shape. A free record has the next in place of an owner.
  };

  struct Capacity {
    std::size_t groups;
    Words words; // For records.
  };

  /// One empty group and no room, so that an index with no block needs no special case.
  static constexpr struct {
    Header header;
    Group group;
  } no_block{};

  static constexpr Words words_per_group = sizeof(Group) / sizeof(Word);
  static constexpr std::uint64_t most_words = std::uint64_t{1} << Platform::place_bits;
  static_assert(Platform::place_bits + place_shift <= 8 * sizeof(Bucket));
  /// A block with no more words than this for records is not worth shrinking.
  static constexpr Words always_kept = 64;

  [[nodiscard]] Index index() const { return Index(handle_); }
  [[nodiscard]] Header &header() const { return reinterpret_cast<Header *>(index().groups())[-1]; }
  [[nodiscard]] Word *at(Words place) const {
    return reinterpret_cast<Word *>(index().groups()) + place;
  }
  [[nodiscard]] Words first_place() const { return index().group_count() * words_per_group; }
  [[nodiscard]] Words &first_free(Shape shape) const {
    return header().free[static_cast<std::size_t>(shape)];
  }

  [[gnu::always_inline]] static Record record_in(Index index, Bucket &bucket) {
    const Bucket bits = Platform::load(bucket);
    // Integer arithmetic, since a late reader's place may lie outside the block.
    const Word address =
        reinterpret_cast<Word>(index.groups()) + (bits >> place_shift) * sizeof(Word);
    return {&bucket, bits, reinterpret_cast<Word *>(address)};
  }

  [[gnu::always_inline]] Record take(Bucket *bucket, Word owner, Shape shape) const {
    assert(has_room_for(shape));
    Header &head = header();
    Words &free = first_free(shape);
    const Words place = free != 0 ? free : head.top;
    Word *words = at(place);
    if (free != 0) {
      Platform::store(free, words[0]);
    } else {
      Platform::store(head.top, place + Record::length_of(shape));
    }
    Platform::store(head.live, head.live + Record::length_of(shape));
    Platform::set_poisoned(words, Record::length_of(shape) * sizeof(Word), false);
    Platform::store(words[0], owner);
    return {bucket, bucket_for(place, shape), words};
  }

  /// A pointer left in freed memory would hide a leak from a checker.
  template <class Keep> [[gnu::always_inline]] static void clear_values(Record record, Keep keep) {
    if (!record.is(Shape::external)) {
      record.for_each(locked, [&](auto cell) __attribute__((always_inline)) {
        keep(cell.read());
        cell.set_value(0);
      });
    }
  }

  /// REQUIRES: no bucket leads to the record.
  template <class Keep>
  [[gnu::always_inline]] void give_back(Record record, Writer &writer, Keep keep) const {
    Header &head = header();
    Words &free = first_free(record.shape());
    const Words length = Record::length_of(record.shape());
    assert(head.live >= length);
    writer.lock.advance();
    clear_values(record, keep);
    Platform::store(record.words[0], free);
    Platform::store(free, record.place());
    Platform::store(head.live, head.live - length);
    Platform::set_poisoned(record.words + 1, (length - 1) * sizeof(Word), true);
  }

  [[gnu::always_inline]] void link(Word owner, Bucket bits) const {
    index().insert(Platform::Hashes::of_owner(owner), owner, &header().load,
                   [bits](Slot slot) { Platform::store(slot.group->buckets[slot.lane], bits); });
  }

  [[gnu::noinline]] bool grow(Shape shape, Writer &writer) {
    const Header old = header();
    // While the working size is remembered, a rebuild that only clears holes must not lose it.
    const Capacity least =
        old.patience != 0 ? Capacity{index().group_count(), old.end - first_place()} : Capacity{};
    if (!rebuild(least, Record::length_of(shape), old.given_up, writer)) {
      return false;
    }
    if (header().end / 2 <= old.given_up) {
      Platform::store(header().patience, 4 * index().group_count() * Index::load_per_group);
    }
    return true;
  }

  [[gnu::noinline]] void consider_shrinking(Writer &writer) {
    Header &head = header();
    Platform::store(head.sparse_erasures,
                    head.live < head.sparse_below ? head.sparse_erasures + 1 : 0);
    if (head.sparse_erasures > head.patience) {
      // If there was any patience to run out, the working size is forgotten.
      rebuild({}, 0, head.patience != 0 ? 0 : std::max(head.given_up, head.end), writer);
    }
  }

  /// Moves to a new block with half as much again as its records need, and `extra` words besides.
  /// False if memory ran out, and nothing has then changed.
  bool rebuild(Capacity least, Words extra, Words given_up, Writer &writer) {
    const Header &old = header();
    const Words spanned = old.end == 0 ? 0 : old.top - first_place();
    // Packing loses the order in which the records were made, so it waits for enough holes.
    const bool packs = old.live < spanned - (spanned / 8);
    const Words used = packs ? old.live : spanned;
    const std::size_t groups = std::max(least.groups, Index::groups_for(size()));
    const Words first = groups * words_per_group;
    const std::size_t bytes = Heap<Platform>::usable_bytes(
        sizeof(Header) +
        ((first + std::max(used + (used / 2) + extra, least.words)) * sizeof(Word)));
    std::byte *block = bytes / sizeof(Word) > most_words ? nullptr : writer.heap->allocate(bytes);
    if (block == nullptr) {
      return false;
    }
    auto &head = *reinterpret_cast<Header *>(block);
    OwnerIndex fresh;
    fresh.handle_ = Index::create(&head + 1, groups, head.load).handle();
    Platform::store(head.top, first + used);
    Platform::store(head.end, (bytes - sizeof(Header)) / sizeof(Word));
    Platform::store(head.live, old.live);
    Platform::store(head.sparse_below, head.end - first > always_kept ? (head.end - first) / 6 : 0);
    Platform::store(head.given_up, given_up);
    Platform::store(head.patience, 0);
    Platform::store(head.sparse_erasures, 0);
    std::ranges::for_each(head.free, [](Words &place) { Platform::store(place, 0); });

    const Words shift = first - first_place();
    Words top = first;
    for_each(locked, [&](Record from) {
      const Words place = packs ? top : from.place() + shift;
      const Words length = Record::length_of(from.shape());
      Word *words = fresh.at(place);
      for (Words word = 0; word < length; ++word) {
        Platform::store(words[word], Platform::load(from.words[word]));
      }
      fresh.link(from.owner(), bucket_for(place, from.shape(), from.bits & mode_mask));
      top += length;
    });
    assert(top - first == old.live && fresh.size() == size());
    replace_block(fresh, writer);
    return true;
  }

  void replace_block(OwnerIndex fresh, Writer &writer) {
    const OwnerIndex old = *this;
    Platform::store(handle_, fresh.handle_);
    if (const Header &head = old.header(); head.end != 0) {
      writer.lock.advance();
      old.for_each(locked, [](Record record) { clear_values(record, [](Entry) {}); });
      writer.heap->free(reinterpret_cast<std::byte *>(&old.header()),
                        sizeof(Header) + (head.end * sizeof(Word)));
    }
  }

  Word handle_ = reinterpret_cast<Word>(&no_block.group);
};

} // namespace assoc::dense
