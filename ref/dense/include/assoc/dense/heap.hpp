#pragma once

#include <assoc/dense/hash.hpp>
#include <assoc/dense/page_pool.hpp>
#include <assoc/dense/platform.hpp>
#include <assoc/dense/seq_lock.hpp>

#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace assoc::dense {

/// Memory for tables. Small blocks share a page (a slab); large ones are runs of pages.
///
/// A reader whose table was freed under it reads nonsense, and then discards it. So every write to
/// this memory is atomic.
template <class Platform> class Heap {
public:
  /// The size of the block that `allocate` would give.
  static std::size_t usable_bytes(std::size_t bytes) {
    return bytes > block_sizes.back() ? pages_for(bytes) * page_bytes
                                      : block_sizes[class_of(bytes)];
  }

  /// A block that starts a cache line, with any contents. Null if the system has no memory.
  std::byte *allocate(std::size_t bytes) {
    if (bytes > block_sizes.back()) {
      return pages_.allocate(pages_for(bytes));
    }
    const std::size_t size_class = class_of(bytes);
    Arena &arena = arenas_[spread(scrambled(Platform::thread_number()), Platform::arena_bits)];
    const Guard guard(arena.lock);
    Slab *&open = arena.open[size_class];
    if (open == nullptr && (open = make_slab(arena, block_sizes[size_class])) == nullptr) {
      return nullptr;
    }
    Slab &slab = *open;
    std::byte *block = page_of(&slab) + slab.free - 1;
    Platform::set_poisoned(block, block_sizes[size_class], false);
    Platform::store(slab.free, link_in(block));
    Platform::store(slab.live, slab.live + 1);
    if (slab.free == 0) {
      unlink(open, slab);
    }
    return block;
  }

  void free(std::byte *block, std::size_t bytes) {
    if (bytes > block_sizes.back()) {
      pages_.free(block, pages_for(bytes));
      return;
    }
    Slab &slab = footer_of(page_of(block));
    const Guard guard(slab.arena->lock);
    Slab *&open = slab.arena->open[class_of(bytes)];
    if (slab.free == 0) {
      push_front(open, slab);
    }
    assert(slab.live != 0);
    push_block(slab, block, block_sizes[class_of(bytes)]);
    Platform::store(slab.live, slab.live - 1);
    // The last open slab stays, so that one short-lived owner does not go to the pool each time.
    if (open != &slab || slab.next != nullptr) {
      free_if_empty(open, slab);
    }
  }

  /// Gives back every page that holds no block.
  void trim() {
    for (Arena &arena : arenas_) {
      const Guard guard(arena.lock);
      for (Slab *&open : arena.open) {
        for (Slab *next = open; next != nullptr;) {
          free_if_empty(open, *std::exchange(next, next->next));
        }
      }
    }
    pages_.trim();
  }

  [[nodiscard]] std::size_t resident_bytes() { return pages_.resident_bytes(); }

  /// In the order in which they are taken.
  template <class Visit> void for_each_lock(Visit visit) {
    for (Arena &arena : arenas_) {
      visit(arena.lock);
    }
    visit(pages_.lock());
  }

private:
  using Guard = typename SeqLock<Platform>::Guard;
  struct Arena;

  struct Slab {
    Arena *arena;
    Slab *previous;
    Slab *next;
    std::uint32_t free; // A block's offset plus one, or zero. Each free block starts with the next.
    std::uint32_t live;
  };

  /// Each is whole cache lines, and fills a slab with little left over.
  static constexpr std::array<std::uint16_t, 6> block_sizes{256, 448, 640, 960, 1344, 1984};

  /// Threads mostly use different arenas, and so different locks.
  struct alignas(64) Arena {
    SeqLock<Platform> lock;
    std::array<Slab *, block_sizes.size()> open{}; // The slabs that have a free block.
  };

  static std::size_t pages_for(std::size_t bytes) { return (bytes + page_bytes - 1) / page_bytes; }

  static std::size_t class_of(std::size_t bytes) {
    std::size_t size_class = 0;
    while (block_sizes[size_class] < bytes) {
      ++size_class;
    }
    return size_class;
  }

  static std::uint32_t &link_in(std::byte *block) {
    return *reinterpret_cast<std::uint32_t *>(block);
  }
  static std::byte *page_of(void *address) {
    return static_cast<std::byte *>(address) - (reinterpret_cast<Word>(address) % page_bytes);
  }
  static Slab &footer_of(std::byte *page) {
    return *reinterpret_cast<Slab *>(page + page_bytes - sizeof(Slab));
  }

  [[gnu::noinline]] Slab *make_slab(Arena &arena, std::size_t block_size) {
    std::byte *page = pages_.allocate(1);
    if (page == nullptr) {
      return nullptr;
    }
    Slab &slab = footer_of(page);
    Platform::store(slab.arena, &arena);
    Platform::store(slab.previous, nullptr);
    Platform::store(slab.next, nullptr);
    Platform::store(slab.free, 0);
    Platform::store(slab.live, 0);
    for (std::size_t index = (page_bytes - sizeof(Slab)) / block_size; index-- > 0;) {
      push_block(slab, page + (index * block_size), block_size);
    }
    return &slab;
  }

  static void push_block(Slab &slab, std::byte *block, std::size_t block_size) {
    Platform::store(link_in(block), slab.free);
    Platform::store(slab.free, block - page_of(block) + 1);
    Platform::set_poisoned(block, block_size, true);
  }

  void free_if_empty(Slab *&open, Slab &slab) {
    if (slab.live == 0) {
      unlink(open, slab);
      pages_.free(page_of(&slab), 1);
    }
  }

  static void push_front(Slab *&list, Slab &slab) {
    Platform::store(slab.previous, nullptr);
    Platform::store(slab.next, list);
    if (list != nullptr) {
      Platform::store(list->previous, &slab);
    }
    list = &slab;
  }

  static void unlink(Slab *&list, Slab &slab) {
    if (slab.next != nullptr) {
      Platform::store(slab.next->previous, slab.previous);
    }
    if (slab.previous != nullptr) {
      Platform::store(slab.previous->next, slab.next);
    } else {
      list = slab.next;
    }
  }

  std::array<Arena, std::size_t{1} << Platform::arena_bits> arenas_;
  PagePool<Platform> pages_;
};

} // namespace assoc::dense
