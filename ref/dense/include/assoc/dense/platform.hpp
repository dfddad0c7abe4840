// All that the store asks of the machine. Tests swap it to control schedules, to fail
// allocations and to make hashes collide.
#pragma once

#include <assoc/dense/hash.hpp>
#include <assoc/dense/system.hpp>

#include <cstdint>
#include <type_traits>

#include <sched.h>

namespace assoc::dense {

/// Hides a value from the optimiser, where what it would do with that knowledge is slower.
template <class T> [[gnu::always_inline]] inline T opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

struct NativePlatform : System {
  static constexpr unsigned shard_bits = 10;
  static constexpr unsigned arena_bits = 3;
  static constexpr bool uses_vectors = true; // If the processor has them.
  /// An owner's keys and a block's words stop at 2^n, well before their counts would overflow.
  static constexpr unsigned key_count_bits = 30;
  static constexpr unsigned place_bits = 27;
  using Hashes = dense::Hashes;

  /// A lock-free reader may load from memory that has just been freed, so poison does not count.
  template <class T> __attribute__((no_sanitize("address"))) static T load(const T &cell) {
    return __atomic_load_n(&cell, __ATOMIC_ACQUIRE);
  }

  template <class T> static void store(T &cell, std::type_identity_t<T> value) {
    __atomic_store_n(&cell, value, __ATOMIC_RELEASE);
  }

  static bool compare_exchange(std::uint64_t &cell, std::uint64_t expected, std::uint64_t desired) {
    return __atomic_compare_exchange_n(&cell, &expected, desired, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
  }

  /// Spins briefly, then gives up the core: the holder may be waiting for it.
  static void back_off(unsigned attempt) {
    if (attempt < 8) {
      for (unsigned spin = 0; spin < (1U << attempt); ++spin) {
#if defined(__x86_64__) || defined(__i386__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        asm volatile("yield");
#endif
      }
    } else if (attempt < 16) {
      sched_yield();
    } else {
      sleep_briefly();
    }
  }
};

} // namespace assoc::dense
