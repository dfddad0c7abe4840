// A shard's tables alone against std::map, with good and colliding hashes.
#include "require.hpp"
#include "table_oracle.hpp"

#include <span>

using namespace assoc::dense;

namespace {

/// Each four bytes are an operation, a length, an owner and a key. The operation applies to a run
/// of owners or of keys. Ids count down from 3, through 0, -1 and -2.
template <class Platform> void run(std::span<const std::uint8_t> bytes) {
  static Heap<Platform> heap;
  TableOracle<Platform> oracle(heap);
  for (; bytes.size() >= 4; bytes = bytes.subspan(4)) {
    const bool along_keys = bytes[0] / 4 % 2 != 0;
    for (Word step = 0; step <= bytes[1] % 48U; ++step) {
      const Word owner = 3 - (bytes[2] + (along_keys ? 0 : step));
      const Word key = 3 - (bytes[3] + (along_keys ? step : 0));
      const bool agreed = oracle.apply(bytes[0] % 4, owner, key);
      require(agreed, "the tables agree with the map");
    }
  }
  require(oracle.holds_the_same(), "the tables end with the map's contents");
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  const std::span bytes(data, std::min<std::size_t>(size, 256));
  run<Colliding<NativePlatform>>(bytes);
  run<PortablePlatform>(bytes);
  return 0;
}
