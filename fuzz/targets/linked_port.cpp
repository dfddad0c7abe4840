// The target that users link their own port into. `assoc_add_port_fuzzer` supplies the settings.
#include "trace_target.hpp"

#include "library_port.hpp"

#include <assoc/port.h>

extern "C" const char assoc_fuzzer_level[];
extern "C" const char assoc_fuzzer_known_failures[];

using namespace assoc::kit;

namespace {

FuzzedPort &port() {
  static FuzzedPort &port = *new FuzzedPort(
      open_linked_port(assoc_port_open), level_words.find(assoc_fuzzer_level).value_or(Level::safe),
      parse_known_failures("KNOWN_FAILURES", assoc_fuzzer_known_failures));
  return port;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  std::optional<Trace> trace = parse_input(as_text(data, size));
  if (!trace || trace->has(Op::thread)) {
    return -1;
  }
  port().check(std::move(*trace));
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t *data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  return port().mutate_input({data, room}, size, seed);
}
