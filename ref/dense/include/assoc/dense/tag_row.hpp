#pragma once

#include <assoc/dense/system.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace assoc::dense {

/// Four copies of the tag for each byte of hash. No tag is zero, which marks a free lane.
inline constexpr std::array<std::uint32_t, 256> tag_for = [] {
  std::array<std::uint32_t, 256> tags{};
  for (std::uint32_t byte = 0; byte < tags.size(); ++byte) {
    tags[byte] = (byte == 0 ? 1 : byte) * 0x01010101U;
  }
  return tags;
}();

/// The head of a Table's group: a byte for each lane, all compared at once. A set of lanes is a
/// bit mask. A row of more than four lanes has sixteen bytes, and the last is the overflow mark.
template <class Platform, std::size_t Width> class TagRow {
public:
  [[nodiscard, gnu::always_inline]] unsigned candidates(std::size_t byte) const {
    return matching(tag_for[byte]);
  }
  [[nodiscard, gnu::always_inline]] unsigned free_lanes() const { return matching(0); }
  [[nodiscard, gnu::always_inline]] unsigned used_lanes() const { return free_lanes() ^ all_lanes; }
  [[nodiscard]] bool has_overflowed() const {
    if constexpr (is_long) {
      return Platform::load(chunks_.back()) >> (8 * (sizeof(Chunk) - 1)) != 0;
    }
    return false;
  }

  [[gnu::always_inline]] void use(std::size_t lane, std::size_t byte) { set(lane, tag_for[byte]); }
  [[gnu::always_inline]] void free(std::size_t lane) { set(lane, 0); }
  void mark_overflowed() { set(is_long ? 15 : 0, tag_for[1]); }

  /// For a row that no reader can reach. Lane i gets byte i of `tags`, and lanes past them are
  /// free.
  [[gnu::always_inline]] void reset(std::uint64_t tags = 0) {
    for (std::size_t index = 0; index < chunks_.size(); ++index) {
      const std::size_t shift = 8 * sizeof(Chunk) * index;
      Platform::store(chunks_[index], shift < 64 ? tags >> shift : 0);
    }
  }

private:
  static constexpr bool is_long = Width > 4;
  static constexpr unsigned all_lanes = (1U << Width) - 1;
  using Chunk = std::conditional_t<is_long, Word, std::uint32_t>;

  [[nodiscard, gnu::always_inline]] unsigned matching(std::uint32_t tag) const {
#ifdef __SSE2__
    if constexpr (Platform::uses_vectors) {
      const __m128i equal = _mm_cmpeq_epi8(load_vector(), _mm_set1_epi32(static_cast<int>(tag)));
      return static_cast<unsigned>(_mm_movemask_epi8(equal)) & all_lanes;
    }
#endif
    constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    unsigned lanes = 0;
    for (std::size_t index = 0; index < chunks_.size(); ++index) {
      const Chunk difference = Platform::load(chunks_[index]) ^ (~Chunk{0} / 0xffffffffU * tag);
      const Chunk high_bit_if_zero =
          ~(((difference & low_bits) + low_bits) | difference | low_bits);
      // The product gathers the low bit of each byte in the top byte.
      lanes |= ((high_bit_if_zero >> 7) * 0x0102040810204080ULL) >> 56 << (index * sizeof(Chunk));
    }
    return lanes & all_lanes;
  }

  [[gnu::always_inline]] void set(std::size_t index, std::uint32_t tag) {
#ifdef __SSE2__
    // This writes the whole row, because a load of it just after a narrower store would stall.
    if constexpr (Platform::uses_vectors && is_long) {
      const __m128i chosen =
          _mm_loadu_si128(reinterpret_cast<const __m128i_u *>(&window[15 - index]));
      store_vector(_mm_or_si128(_mm_andnot_si128(chosen, load_vector()),
                                _mm_and_si128(chosen, _mm_set1_epi32(static_cast<int>(tag)))));
      return;
    }
#endif
    Chunk &chunk = chunks_[index / sizeof(Chunk)];
    const std::size_t shift = 8 * (index % sizeof(Chunk));
    Platform::store(chunk, (chunk & ~(Chunk{0xff} << shift)) | (Chunk{tag & 0xff} << shift));
  }

#ifdef __SSE2__
  static constexpr std::array<std::uint8_t, 31> window{0, 0, 0, 0, 0, 0, 0, 0,
                                                       0, 0, 0, 0, 0, 0, 0, 0xff};

  // C++ has no atomic vector access. A torn one is harmless, because a store changes only one byte.
  // The processor orders these as acquire and release, and the fences make the compiler do so too.
  [[nodiscard]] __attribute__((no_sanitize("thread", "address"))) __m128i load_vector() const {
    if constexpr (is_long) {
      const __m128i row = *reinterpret_cast<const volatile __m128i_u *>(this);
      std::atomic_signal_fence(std::memory_order_acquire);
      return row;
    } else {
      return _mm_cvtsi32_si128(static_cast<int>(Platform::load(chunks_[0])));
    }
  }
  __attribute__((no_sanitize("thread"))) void store_vector(__m128i row) {
    std::atomic_signal_fence(std::memory_order_release);
    *reinterpret_cast<volatile __m128i_u *>(this) = row;
  }
#endif

  std::array<Chunk, is_long ? 16 / sizeof(Chunk) : 1> chunks_;
};

} // namespace assoc::dense
