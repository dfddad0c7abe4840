#pragma once

#include <assoc/dense/entry.hpp>
#include <assoc/dense/key_list.hpp>
#include <assoc/dense/platform.hpp>

#include <array>
#include <cstdint>

namespace assoc::dense {

/// A length, or a place counted from the start of a block.
using Words = std::uint32_t;

/// Hands out the records of the block that it stands at the start of.
///
/// A record is an owner and then either two words or, for Kind::list, a KeyList. A new one takes
/// the place of a freed one of its length, or else the start of the room at the block's end.
template <class Platform> class alignas(Word) RecordSpace {
public:
  static Words length_of(Kind kind) {
    return 1 + (kind == Kind::list ? sizeof(KeyList<Platform>) / sizeof(Word) : 2);
  }

  /// For a new block, whose records up to `top` the caller fills in.
  void start(Words top, Words end, Words live) {
    Platform::store(top_, top);
    Platform::store(end_, end);
    Platform::store(live_, live);
    Platform::store(sparse_below_, live <= always_kept ? 0 : live / 3);
    for (Words &first : free_) {
      Platform::store(first, 0);
    }
  }

  [[nodiscard]] Word *at(Words place) { return reinterpret_cast<Word *>(this) + place; }
  [[nodiscard]] Words top() const { return Platform::load(top_); }
  [[nodiscard]] Words end() const { return Platform::load(end_); }
  [[nodiscard]] Words live() const { return Platform::load(live_); }
  [[nodiscard]] bool is_sparse() const { return live() < Platform::load(sparse_below_); }

  [[nodiscard, gnu::always_inline]] bool has_room_for(Kind kind) {
    return Platform::load(first_free(kind)) != 0 || top() + length_of(kind) <= end();
  }

  [[gnu::always_inline]] Words take(Kind kind) {
    Platform::store(live_, live() + length_of(kind));
    if (const Words place = Platform::load(first_free(kind)); place != 0) {
      Platform::store(first_free(kind), static_cast<Words>(Platform::load(*at(place))));
      return place;
    }
    const Words place = top();
    Platform::store(top_, place + length_of(kind));
    return place;
  }

  [[gnu::always_inline]] void give_back(Words place, Kind kind) {
    Platform::store(at(place)[0], Platform::load(first_free(kind)));
    Platform::store(at(place)[2], 0); // A lone value left here could hide a leak.
    Platform::store(first_free(kind), place);
    Platform::store(live_, live() - length_of(kind));
  }

private:
  /// A block made for no more words than this is not worth shrinking.
  static constexpr Words always_kept = 16;

  Words &first_free(Kind kind) { return free_[kind == Kind::list ? 1 : 0]; }

  Words top_;
  Words end_;
  Words live_;
  Words sparse_below_;
  std::array<Words, 2> free_; // Short and long records, each with the next in place of an owner.
};

} // namespace assoc::dense
