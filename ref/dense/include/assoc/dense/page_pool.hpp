#pragma once

#include <assoc/dense/platform.hpp>
#include <assoc/dense/seq_lock.hpp>

#include <algorithm>
#include <bit>
#include <bitset>
#include <cassert>
#include <cstddef>
#include <new>
#include <utility>

namespace assoc::dense {

inline constexpr std::size_t page_bytes = 4096;

/// Runs of pages. A reader may still be looking at a freed run, so addresses stay readable for the
/// pool's whole life, and only the memory behind them goes back to the system.
template <class Platform> class PagePool {
public:
  PagePool() = default;
  PagePool(const PagePool &) = delete;
  PagePool &operator=(const PagePool &) = delete;
  ~PagePool() {
    while (chunks_ != nullptr) {
      Chunk &chunk = *std::exchange(chunks_, chunks_->next);
      Platform::set_leak_root(&chunk, chunk.bytes, false);
      Platform::unmap(chunk.unit(0), chunk.bytes);
    }
  }

  /// Null if the system has no memory.
  std::byte *allocate(std::size_t pages) {
    const Guard guard(lock_);
    for (Chunk **link = &open_;; link = &(*link)->next_open) {
      if (*link == nullptr && (*link = add_chunk(pages)) == nullptr) {
        return nullptr;
      }
      Chunk &chunk = **link;
      if (std::byte *run = take_run(chunk, pages)) {
        if (chunk.used.all()) {
          *link = chunk.next_open;
        }
        Platform::set_poisoned(run, pages * page_bytes, false);
        return run;
      }
    }
  }

  void free(std::byte *run, std::size_t pages) {
    const Guard guard(lock_);
    const std::size_t offset = reinterpret_cast<Word>(run) % chunk_bytes;
    Chunk &chunk = *reinterpret_cast<Chunk *>(run - offset);
    if (chunk.used.all()) {
      chunk.next_open = std::exchange(open_, &chunk);
    }
    const std::size_t first = offset / page_bytes;
    const Units units = unit_mask(first, chunk.units_for(pages));
    assert((chunk.used & units) == units);
    Platform::set_poisoned(run, pages * page_bytes, true);
    chunk.used &= ~units;
    chunk.dirty |= units;
    chunk.first_free = std::min(chunk.first_free, first);
    chunk.longest_run = chunk_units;
    used_pages_ -= units.count() * chunk.unit_pages;
    dirty_pages_ += units.count() * chunk.unit_pages;
    if (dirty_pages_ > spare_pages + (used_pages_ / 16)) {
      discard_dirty_pages();
    }
  }

  void trim() {
    const Guard guard(lock_);
    discard_dirty_pages();
  }

  [[nodiscard]] std::size_t resident_bytes() {
    const Guard guard(lock_);
    return (used_pages_ + dirty_pages_) * page_bytes;
  }

  SeqLock<Platform> &lock() { return lock_; }

private:
  using Guard = typename SeqLock<Platform>::Guard;

  static constexpr std::size_t chunk_units = 512;
  static constexpr std::size_t least_chunk_pages = 16;
  /// Every chunk is aligned to this, which is how a run finds its chunk.
  static constexpr std::size_t chunk_bytes = chunk_units * page_bytes;
  /// Freed pages kept for reuse, so that a small store makes no system calls.
  static constexpr std::size_t spare_pages = 64;
  /// From this size on, a large page that is only part used wastes little.
  static constexpr std::size_t large_pages_from = 8 * chunk_units;
  using Units = std::bitset<chunk_units>;

  /// The first page of a chunk. An ordinary chunk has a unit for each page; one made for a run that
  /// no ordinary chunk can hold has that run as its only unit.
  struct Chunk {
    Chunk *next;
    Chunk *next_open;
    std::size_t bytes;
    std::size_t unit_pages;
    std::size_t first_free;  // A lower bound.
    std::size_t longest_run; // An upper bound.
    bool has_large_pages;
    Units used;
    Units dirty; // Free, and not yet given back.

    [[nodiscard]] std::size_t units_for(std::size_t pages) const {
      return (pages + unit_pages - 1) / unit_pages;
    }
    std::byte *unit(std::size_t index) {
      return reinterpret_cast<std::byte *>(this) + (index * page_bytes);
    }
  };

  static Units unit_mask(std::size_t first, std::size_t count) {
    return (~Units{} >> (chunk_units - count)) << first;
  }

  static std::size_t unit_pages_for(std::size_t pages) {
    return pages < chunk_units ? 1 : std::bit_ceil(pages + 1) - 1;
  }

  Chunk *add_chunk(std::size_t pages) {
    const std::size_t unit_pages = unit_pages_for(pages);
    // Chunks start small and double, so that a small store takes little address space.
    const std::size_t wanted = std::bit_ceil(std::max({pages + 1, used_pages_, least_chunk_pages}));
    const std::size_t units = unit_pages == 1 ? std::min(wanted, chunk_units) - 1 : 1;
    const std::size_t bytes = (1 + (units * unit_pages)) * page_bytes;
    std::byte *memory = Platform::map(bytes, chunk_bytes);
    if (memory == nullptr) {
      return nullptr;
    }
    const bool large = used_pages_ >= large_pages_from;
    Platform::use_large_pages(memory, bytes, large);
    Platform::set_leak_root(memory, bytes, true);
    chunks_ = new (memory)
        Chunk{chunks_, nullptr, bytes, unit_pages, 1, units, large, ~unit_mask(1, units), {}};
    return chunks_;
  }

  std::byte *take_run(Chunk &chunk, std::size_t pages) {
    const std::size_t wanted = chunk.units_for(pages);
    if (chunk.unit_pages != unit_pages_for(pages) || wanted > chunk.longest_run) {
      return nullptr;
    }
    while (chunk.used[chunk.first_free]) {
      ++chunk.first_free;
    }
    std::size_t first = chunk.first_free;
    for (std::size_t index = first; index < chunk_units; ++index) {
      if (chunk.used[index]) {
        first = index + 1;
      } else if (index + 1 - first == wanted) {
        const Units units = unit_mask(first, wanted);
        used_pages_ += wanted * chunk.unit_pages;
        dirty_pages_ -= (chunk.dirty & units).count() * chunk.unit_pages;
        chunk.used |= units;
        chunk.dirty &= ~units;
        return chunk.unit(first);
      }
    }
    chunk.longest_run = wanted - 1;
    return nullptr;
  }

  void discard_dirty_pages() {
    for (Chunk *chunk = open_; chunk != nullptr; chunk = chunk->next_open) {
      // Else the kernel would in time fill the holes again.
      if (chunk->dirty.any() && std::exchange(chunk->has_large_pages, false)) {
        Platform::use_large_pages(chunk, chunk->bytes, false);
      }
      // Whole free runs, clean pages included: the system's pages may be larger than ours.
      for (std::size_t first = chunk->first_free; chunk->dirty.any(); ++first) {
        bool dirty = false;
        std::size_t end = first;
        for (; end < chunk_units && !chunk->used[end]; ++end) {
          dirty |= chunk->dirty[end];
          chunk->dirty[end] = false;
        }
        if (dirty) {
          Platform::discard(chunk->unit(first), (end - first) * chunk->unit_pages * page_bytes);
        }
        first = end;
      }
    }
    dirty_pages_ = 0;
  }

  SeqLock<Platform> lock_;
  Chunk *chunks_ = nullptr;
  Chunk *open_ = nullptr; // The chunks that have a free unit.
  std::size_t used_pages_ = 0;
  std::size_t dirty_pages_ = 0;
};

} // namespace assoc::dense
