// The store against the model.
#include "trace_target.hpp"

#include "generate.hpp"
#include "mutate.hpp"

using namespace assoc::kit;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  const std::optional<Trace> trace = parse_input(as_text(data, size));
  if (!trace || trace->has_threads()) {
    return -1;
  }
  check_or_abort("dense", *trace, 1);
  if (trace->needs().has(Capability::weak)) {
    check_or_abort("runtime", *trace, 1);
  }
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t *data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  Random random(seed);
  std::optional<Trace> trace = parse_input(as_text(data, size));
  if (!trace || random.one_in(8)) {
    trace = generate(random.next(), Capabilities::all());
  } else {
    mutate(*trace, random, Capabilities::all());
  }
  const std::size_t written = write_input(*trace, {data, room});
  return written == 0 ? size : written;
}
