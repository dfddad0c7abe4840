// The generic table and a shard's map against standard containers, with good and colliding hashes.
#include "require.hpp"
#include "table_oracle.hpp"

#include <span>

using namespace assoc::dense;

namespace {

/// Each four bytes are an operation, a length, an owner and a key. The operation applies to a run
/// of owners or of keys. Ids count down from 3, through 0, -1 and -2.
template <class Platform> void run(std::span<const std::uint8_t> bytes) {
  static Heap<Platform> heap;
  MapOracle<Platform> oracle(heap);
  SetOracle<Platform> ids;
  for (; bytes.size() >= 4; bytes = bytes.subspan(4)) {
    const bool along_keys = bytes[0] / 4 % 2 != 0;
    for (Word step = 0; step <= bytes[1] % 48U; ++step) {
      const Word owner = 3 - (bytes[2] + (along_keys ? 0 : step));
      const Word key = 3 - (bytes[3] + (along_keys ? step : 0));
      const bool agreed = oracle.apply(bytes[0] % 4, owner, key);
      require(agreed, "the maps agree");
      require(bytes[0] % 4 < 2 ? ids.insert(owner ^ key) : ids.erase(owner ^ key),
              "the sets agree");
    }
    if (bytes[0] / 8 == 31) {
      oracle.trim();
    }
  }
  require(oracle.holds_the_same(), "the maps end with the same contents");
  require(ids.holds_the_same(), "the sets end with the same contents");
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  const std::span bytes(data, std::min<std::size_t>(size, 256));
  run<Colliding<NativePlatform>>(bytes);
  run<PortablePlatform>(bytes);
  return 0;
}
