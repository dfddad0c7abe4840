// All that the store asks of the machine. Tests swap it to control schedules, to fail
// allocations and to make hashes collide.
#pragma once

#include <assoc/dense/compare.hpp>
#include <assoc/dense/hash.hpp>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <thread>
#include <type_traits>

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

namespace assoc::dense {

using Word = std::uintptr_t;

/// Hides a value from the optimiser, where what it would do with that knowledge is slower.
template <class T> [[gnu::always_inline]] inline T opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

struct NativePlatform {
  static constexpr unsigned shard_bits = 10;
  static constexpr unsigned arena_bits = 3;

  using Hashes = dense::Hashes;
#ifdef __SSE2__
  using Compare = Sse2Compare;
#else
  using Compare = PortableCompare<NativePlatform>;
#endif

  template <std::memory_order Order = std::memory_order_relaxed, class T>
  static T load(const T &cell) {
    return std::atomic_ref<T>(const_cast<T &>(cell)).load(Order);
  }

  template <std::memory_order Order = std::memory_order_relaxed, class T>
  static void store(T &cell, std::type_identity_t<T> value) {
    std::atomic_ref<T>(cell).store(value, Order);
  }

  template <std::memory_order Order>
  static bool compare_exchange(std::uint64_t &cell, std::uint64_t expected, std::uint64_t desired) {
    return std::atomic_ref(cell).compare_exchange_strong(expected, desired, Order,
                                                         std::memory_order_relaxed);
  }

  template <std::memory_order Order> static void fence() { std::atomic_thread_fence(Order); }

  /// Spins briefly, then gives up the core: the holder may be waiting for it.
  static void back_off(unsigned attempt) {
    if (attempt < 8) {
      for (unsigned spin = 0; spin < (1U << attempt); ++spin) {
        pause();
      }
    } else if (attempt < 16) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }

  static Word thread_number() { return (Word)pthread_self(); } // An integer or a pointer.

  /// Not mmap, in which leak checkers would not see the values held. Not operator new, whose
  /// handler would run the program's code under our locks.
  static void *allocate(std::size_t bytes, std::size_t alignment) {
    void *memory = nullptr;
    return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
  }

  static void deallocate(void *memory) { std::free(memory); }

  /// Large pages spare lookups in a large store most of their address translation.
  static void use_large_pages([[maybe_unused]] void *start, [[maybe_unused]] std::size_t bytes,
                              [[maybe_unused]] bool wanted) {
#ifdef MADV_HUGEPAGE
    madvise(start, bytes, wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
#endif
  }

  /// Gives the whole pages of a range back to the system. They stay readable.
  static void discard(std::byte *start, std::size_t bytes) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t skipped = -reinterpret_cast<Word>(start) & (page - 1);
    if (bytes >= skipped + page) {
      madvise(start + skipped, (bytes - skipped) & ~(page - 1), MADV_DONTNEED);
    }
  }

private:
  static void pause() {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }
};

} // namespace assoc::dense
