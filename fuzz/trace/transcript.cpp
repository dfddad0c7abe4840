#include "transcript.hpp"

namespace assoc {

std::uint64_t fingerprint(const Transcript &transcript) {
  auto hash = static_cast<std::uint64_t>(transcript.stopped());
  for (const Event &event : transcript.events()) {
    const std::uint64_t what =
        (std::uint64_t{event.call.object} << 16) | (event.thread << 8) | int(event.kind);
    for (const std::uint64_t word :
         {what, static_cast<std::uint64_t>(event.number) ^ event.call.key}) {
      hash = (hash ^ word) * 0x9fb21c651e98df25;
      hash ^= hash >> 29;
    }
  }
  return hash;
}

} // namespace assoc
