#pragma once

#include <assoc/dense/entry.hpp>
#include <assoc/dense/platform.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace assoc::dense {

/// Up to four entries, whose keys are compared with no branch.
///
/// No key is reserved, so a free lane keeps some old key. That is harmless: an entry takes the
/// lowest free lane, and a search gives the lowest lane that matches.
template <class Platform> class KeyList {
public:
  static constexpr std::size_t width = 4;

  /// The cell that has the key, if any does. It may hold no entry.
  [[nodiscard, gnu::always_inline]] Cell<Platform> find(Word key) {
    std::size_t lane = width;
    for (std::size_t other = width; other-- > 0;) {
      const long matches{Platform::load(keys_[other]) == key};
      lane = __builtin_expect_with_probability(matches, 1, 0.5) != 0 ? other : lane;
    }
    return opaque(lane) == width ? Cell<Platform>{} : cell(lane);
  }

  /// Makes a list of two.
  [[gnu::always_inline]] void start(Word first_key, Entry first, Word second_key, Entry second) {
    Platform::store(keys_[0], first_key);
    cell(0).write(first);
    for (std::size_t lane = 1; lane < width; ++lane) {
      Platform::store(keys_[lane], second_key);
      cell(lane).write(lane == 1 ? second : Entry{});
    }
  }

  /// For a key that is absent. False if the list is full.
  [[gnu::always_inline]] bool add(Word key, Entry entry) {
    for (std::size_t lane = 0; lane < width; ++lane) {
      if (!cell(lane).read().exists()) {
        Platform::store(keys_[lane], key);
        cell(lane).write(entry);
        return true;
      }
    }
    return false;
  }

  /// Calls visit(key, cell) for each entry.
  template <class Visit> [[gnu::always_inline]] void for_each(Visit visit) {
    for (std::size_t lane = 0; lane < width; ++lane) {
      if (cell(lane).read().exists()) {
        visit(Platform::load(keys_[lane]), cell(lane));
      }
    }
  }

  [[nodiscard, gnu::always_inline]] bool is_empty() const {
    std::uint8_t any = 0;
    for (const std::uint8_t &kind : kinds_) {
      any |= Platform::load(kind);
    }
    return any == 0;
  }

private:
  Cell<Platform> cell(std::size_t lane) { return {&values_[lane], &kinds_[lane]}; }

  std::array<std::uint8_t, width> kinds_;
  std::array<Word, width> keys_;
  std::array<Word, width> values_;
};

} // namespace assoc::dense
