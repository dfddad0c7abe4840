// Comparing many things at once: with SSE2, and with plain words for every other processor.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace assoc::dense {

struct alignas(8) SixteenBytes : std::array<std::uint8_t, 16> {};

/// A byte is passed as four copies of itself, which a vector register takes in one step.
constexpr std::uint32_t repeated(std::uint32_t byte) { return byte * 0x01010101U; }

template <class Atomics> struct PortableCompare {
  /// Bit i is set if byte i is the one wanted.
  static unsigned bytes(const SixteenBytes &row, std::uint32_t repeated_byte) {
    const std::uint64_t pattern = repeated_byte * 0x100000001ULL;
    const auto *halves = reinterpret_cast<const std::uint64_t *>(row.data());
    return zero_bytes(Atomics::load(halves[0]) ^ pattern) |
           (zero_bytes(Atomics::load(halves[1]) ^ pattern) << 8);
  }

  static void set_byte(SixteenBytes &row, std::size_t index, std::uint32_t repeated_byte) {
    Atomics::store(row[index], static_cast<std::uint8_t>(repeated_byte));
  }

  static void clear(SixteenBytes &row) {
    Atomics::store(reinterpret_cast<std::uint64_t *>(row.data())[0], 0);
    Atomics::store(reinterpret_cast<std::uint64_t *>(row.data())[1], 0);
  }

private:
  static unsigned zero_bytes(std::uint64_t word) {
    constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    constexpr std::uint64_t gather =
        std::endian::native == std::endian::little ? 0x0102040810204080 : 0x8040201008040201;
    const std::uint64_t high_bit_if_zero = ~(((word & low_bits) + low_bits) | word | low_bits);
    return static_cast<unsigned>(((high_bit_if_zero >> 7) * gather) >> 56);
  }
};

#ifdef __SSE2__
struct Sse2Compare {
  static unsigned bytes(const SixteenBytes &row, std::uint32_t repeated_byte) {
    return mask_of(_mm_cmpeq_epi8(read(&row), _mm_set1_epi32(static_cast<int>(repeated_byte))));
  }

  /// Writes the whole row, because loading one just after a store to one of its bytes stalls.
  static void set_byte(SixteenBytes &row, std::size_t index, std::uint32_t repeated_byte) {
    static constexpr std::array<std::uint8_t, 31> window = [] {
      std::array<std::uint8_t, 31> all{};
      all[15] = 0xff;
      return all;
    }();
    const __m128i chosen =
        _mm_loadu_si128(reinterpret_cast<const __m128i_u *>(&window[15 - index]));
    const __m128i byte = _mm_set1_epi32(static_cast<int>(repeated_byte));
    write(row, _mm_or_si128(_mm_andnot_si128(chosen, read(&row)), _mm_and_si128(chosen, byte)));
  }

  static void clear(SixteenBytes &row) { write(row, _mm_setzero_si128()); }

private:
  // C++ has no atomic vector access. A torn one is harmless, because readers validate afterwards.
  __attribute__((no_sanitize("thread"))) static __m128i read(const void *row) {
    return *static_cast<const volatile __m128i_u *>(row);
  }
  __attribute__((no_sanitize("thread"))) static void write(SixteenBytes &row, __m128i value) {
    *reinterpret_cast<volatile __m128i_u *>(&row) = value;
  }
  static unsigned mask_of(__m128i bytes) { return static_cast<unsigned>(_mm_movemask_epi8(bytes)); }
};
#endif

} // namespace assoc::dense
