#pragma once

#include <assoc/dense/heap.hpp>
#include <assoc/dense/key_list.hpp>
#include <assoc/dense/key_table.hpp>
#include <assoc/dense/platform.hpp>

#include <array>
#include <cstddef>

namespace assoc::dense {

/// The references that one owner's entries held. The holder takes them one by one, with no lock.
/// It is small because two live on the stack for each owner in a dying chain.
template <class Platform> class Detached {
public:
  /// For up to a list's worth.
  [[gnu::always_inline]] void keep(Entry entry) {
    if (entry.holds_reference()) {
      for (std::size_t index = words_.size() - 1; index > 0; --index) {
        words_[index] = opaque(words_[index - 1]);
      }
      words_[0] = entry.value;
    }
  }

  /// In place of single entries.
  void keep(KeyTable<Platform> table) { words_ = {0, table.address(), table.group_count(), 0}; }

  /// Null when none is left, and any table is then freed.
  [[gnu::always_inline]] void *take(Heap<Platform> &heap) {
    const Word value = words_[0];
    if (value == 0) {
      return words_[1] == 0 ? nullptr : take_from_table(heap);
    }
    // One word at a time: a vector load just after these stores would stall.
    for (std::size_t index = 1; index < words_.size(); ++index) {
      words_[index - 1] = opaque(words_[index]);
    }
    words_.back() = 0;
    return reinterpret_cast<void *>(value);
  }

private:
  [[gnu::noinline]] void *take_from_table(Heap<Platform> &heap) {
    const KeyTable<Platform> table(words_[1], words_[2]);
    Word index = words_[3];
    while (const auto place = table.next_from(index)) {
      const Entry entry = place.cell().read();
      place.cell().forget();
      if (entry.holds_reference()) {
        words_[3] = index;
        return entry.object();
      }
    }
    table.destroy(heap);
    words_ = {};
    return nullptr;
  }

  /// Values and then zeros; or else zero, a table's address and group count, and the next index.
  std::array<Word, KeyList<Platform>::width> words_{};
};

} // namespace assoc::dense
