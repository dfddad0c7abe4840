// The factors were picked by simulation, for few collisions at every common spacing of addresses.
#pragma once

#include <cstddef>
#include <cstdint>

namespace assoc::dense {

/// Picks one of 2^bits, evenly for consecutive numbers.
constexpr std::size_t spread(std::uint64_t number, unsigned bits) {
  const std::uint64_t fraction = static_cast<std::uint32_t>(number * 0x61c88647U);
  return static_cast<std::uint32_t>(fraction >> (32 - bits));
}

/// Each bit of the number reaches the whole result.
constexpr std::uint64_t scrambled(std::uint64_t number) {
  number = (number ^ (number >> 32)) * 0x9fb21c651e98df25;
  return (number ^ (number >> 32)) * 0x9fb21c651e98df25;
}

/// Where a search goes from a full group. Each id has a path of its own, so ids that share a home
/// build no pile. It is a generator of full period, and in time reaches every group.
constexpr std::uint64_t next_probe(std::uint64_t probe, std::uint64_t id) {
  return (probe * 0xd1342543de82ef95) + (scrambled(id) | 1);
}

struct Hash {
  std::size_t home; // Its low bits pick the first group to try.
  std::size_t byte; // For the tag.
};

struct Hashes {
  /// The disguised owner times a fraction: the product's whole part, and the start of its fraction.
  /// Neighbours get neighbouring homes, so a walk through the heap is a walk through the table. No
  /// three bits in a row of the factor are alike, which keeps power-of-two strides apart.
  static Hash of_owner(std::uintptr_t owner) {
    constexpr unsigned bits = 8 * sizeof(owner);
#ifdef __SIZEOF_INT128__
    using Product = __uint128_t;
#else
    using Product = std::uint64_t;
#endif
    const Product product = Product{owner} * (std::uint64_t{0x359669b654b2b32b} >> (64 - bits));
    return {static_cast<std::size_t>(product >> bits),
            static_cast<std::size_t>(product) >> (bits - 8)};
  }

  /// Keys may be adjacent bytes. The product's top byte is for the tag, and the next for the home.
  static Hash of_key(std::uintptr_t key) {
    const std::uint64_t product = key * std::uint64_t{0x130d84f91bf14b09};
    return {static_cast<std::uint32_t>(__builtin_bswap64(product) >> 8),
            static_cast<std::uint8_t>(product >> 56)};
  }
};

} // namespace assoc::dense
