// The store against the model.
#include "trace_target.hpp"

#include "catalogue.hpp"

using namespace assoc::kit;

namespace {

FuzzedPort &runtime() {
  static FuzzedPort &port = *new FuzzedPort(find_port("runtime").open());
  return port;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  static FuzzedPort &dense = *new FuzzedPort(find_port("dense").open());
  std::optional<Trace> trace = parse_input(as_text(data, size));
  if (!trace || trace->has(Op::thread)) {
    return -1;
  }
  (trace->needs().has(Capability::weak) ? runtime() : dense).check(std::move(*trace));
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t *data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  return runtime().mutate_input({data, room}, size, seed);
}
