// Sixteen tag bytes, compared at once. Each query gives a mask with one bit for each lane.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace assoc::dense {

inline constexpr std::size_t group_width = 16;
inline constexpr std::uint8_t empty_tag = 0;
inline constexpr std::uint8_t tombstone_tag = 1;

inline constexpr unsigned all_lanes = (1U << group_width) - 1;

constexpr std::uint32_t repeated(std::uint32_t tag) { return tag * 0x01010101U; }

/// The tag for each byte of hash, repeated four times: one load both skips the markers and
/// starts the broadcast.
inline constexpr std::array<std::uint32_t, 256> repeated_tags = [] {
  std::array<std::uint32_t, 256> tags{};
  for (std::uint32_t byte = 0; byte < tags.size(); ++byte) {
    tags[byte] = repeated(std::max<std::uint32_t>(byte, tombstone_tag + 1));
  }
  return tags;
}();

template <class Atomics> class PortableTags {
public:
  explicit PortableTags(const std::uint8_t *tags)
      : low_(Atomics::load(reinterpret_cast<const std::uint64_t *>(tags)[0])),
        high_(Atomics::load(reinterpret_cast<const std::uint64_t *>(tags)[1])) {}

  [[nodiscard]] unsigned matching(std::uint32_t repeated_tag) const {
    const std::uint64_t pattern = repeated_tag * 0x100000001ULL;
    return zero_lanes(low_ ^ pattern, high_ ^ pattern);
  }
  [[nodiscard]] unsigned empty() const { return zero_lanes(low_, high_); }
  [[nodiscard]] unsigned unused() const { return zero_lanes(low_ & ~ones, high_ & ~ones); }

  /// Writes this group back to `tags`, with one lane changed.
  void store(std::uint8_t *tags, std::size_t lane, std::uint32_t repeated_tag) const {
    Atomics::store(tags[lane], static_cast<std::uint8_t>(repeated_tag));
  }
  static void clear(std::uint8_t *tags) {
    Atomics::store(reinterpret_cast<std::uint64_t *>(tags)[0], 0);
    Atomics::store(reinterpret_cast<std::uint64_t *>(tags)[1], 0);
  }

private:
  static constexpr std::uint64_t ones = 0x0101010101010101;

  static unsigned zero_bytes(std::uint64_t word) {
    constexpr std::uint64_t low_bits = ones * 0x7f;
    constexpr std::uint64_t gather =
        std::endian::native == std::endian::little ? 0x0102040810204080 : 0x8040201008040201;
    const std::uint64_t high_bit_if_zero = ~(((word & low_bits) + low_bits) | word | low_bits);
    return static_cast<unsigned>(((high_bit_if_zero >> 7) * gather) >> 56);
  }
  static unsigned zero_lanes(std::uint64_t low, std::uint64_t high) {
    return zero_bytes(low) | (zero_bytes(high) << 8);
  }

  std::uint64_t low_;
  std::uint64_t high_;
};

#ifdef __SSE2__
class Sse2Tags {
public:
  // C++ has no atomic vector access. A torn one is harmless, because readers validate afterwards.
  __attribute__((no_sanitize("thread"))) explicit Sse2Tags(const std::uint8_t *tags)
      : tags_(*reinterpret_cast<const volatile __m128i_u *>(tags)) {}

  [[nodiscard]] unsigned matching(std::uint32_t repeated_tag) const {
    return equal(tags_, _mm_set1_epi32(static_cast<int>(repeated_tag)));
  }
  [[nodiscard]] unsigned empty() const { return equal(tags_, _mm_setzero_si128()); }
  [[nodiscard]] unsigned unused() const {
    return equal(_mm_subs_epu8(tags_, _mm_set1_epi8(tombstone_tag)), _mm_setzero_si128());
  }

  /// The whole vector, because loading one just after a store to one of its bytes stalls.
  void store(std::uint8_t *tags, std::size_t lane, std::uint32_t repeated_tag) const {
    static constexpr std::array<std::uint8_t, (2 * group_width) - 1> window = [] {
      std::array<std::uint8_t, (2 * group_width) - 1> bytes{};
      bytes[group_width - 1] = 0xff;
      return bytes;
    }();
    const __m128i chosen =
        _mm_loadu_si128(reinterpret_cast<const __m128i_u *>(&window[group_width - 1 - lane]));
    const __m128i tag = _mm_set1_epi32(static_cast<int>(repeated_tag));
    write(tags, _mm_or_si128(_mm_andnot_si128(chosen, tags_), _mm_and_si128(chosen, tag)));
  }
  static void clear(std::uint8_t *tags) { write(tags, _mm_setzero_si128()); }

private:
  __attribute__((no_sanitize("thread"))) static void write(std::uint8_t *tags, __m128i value) {
    *reinterpret_cast<volatile __m128i_u *>(tags) = value;
  }
  static unsigned equal(__m128i left, __m128i right) {
    return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(left, right)));
  }

  __m128i tags_;
};
#endif

} // namespace assoc::dense
