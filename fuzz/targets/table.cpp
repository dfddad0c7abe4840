// The table alone against std::map, with good and colliding hashes.
#include "require.hpp"
#include "table_oracle.hpp"

#include <span>

using namespace assoc::dense;

namespace {

/// Each two bytes are an operation on a run of ids, which counts down from 3 through 0, -1 and -2.
template <class Platform, class Hash> void run(std::span<const std::uint8_t> bytes) {
  static Heap<Platform> heap;
  TableOracle<Platform, Hash> oracle(heap);
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const unsigned operation = bytes[at] % 4; // Each begins with a find.
    for (Word step = 0; step <= (bytes[at] < 128 ? 0U : bytes[at] / 4 % 32); ++step) {
      const Word id = 3 - (bytes[at + 1] + step);
      const bool agreed = operation < 2 ? oracle.put(id, at) : oracle.erase(id);
      require(agreed, "the table agrees with the map");
    }
  }
  require(oracle.holds_the_same(), "the table ends with the map's contents");
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  const std::span bytes(data, std::min<std::size_t>(size, 256));
  run<NativePlatform, CollidingHash>(bytes);
  run<PortablePlatform, MultiplicativeHash>(bytes);
  return 0;
}
