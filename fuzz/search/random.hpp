#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

namespace assoc::kit {

/// SplitMix64. The standard distributions differ between libraries, and a seed must give the same
/// trace everywhere.
class Random {
public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  std::uint32_t below(std::size_t bound) {
    return static_cast<std::uint32_t>(((next() >> 32) * bound) >> 32);
  }
  std::uint32_t between(std::uint32_t least, std::uint32_t most) {
    return least + below(most - least + 1);
  }
  bool one_in(std::uint32_t odds) { return below(odds) == 0; }
  template <class Items> auto pick(const Items &items) {
    return std::data(items)[below(std::size(items))];
  }

private:
  std::uint64_t state_;
};

/// The seed of a campaign's nth trace.
inline std::uint64_t seed_of(std::uint64_t campaign, std::uint64_t nth) {
  return Random(Random(campaign).next() + nth).next();
}

} // namespace assoc::kit
