// Races on the store and on the object runtime. Build it with ThreadSanitizer.
#include "trace_target.hpp"

#include "catalogue.hpp"
#include "edit.hpp"
#include "generate.hpp"

#include <array>

using namespace assoc::kit;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  const std::optional<Trace> trace = parse_input(as_text(data, size));
  if (!trace || !trace->has(Op::thread)) {
    return -1;
  }
  static FuzzedPort &dense = *new FuzzedPort(find_port("dense").open());
  static FuzzedPort &runtime = *new FuzzedPort(find_port("runtime").open());
  dense.check(*trace, {.random = 2, .free = 2});
  runtime.check(*trace, {.random = 2, .free = 2});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t *data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  Random random(seed);
  std::optional<Trace> trace = parse_input(as_text(data, size));
  if (!trace || trace->commands.empty() || random.one_in(2)) {
    trace = generate_race(random.next(), Capabilities::all());
  } else {
    drop_commands(*trace, std::array{random.below(trace->commands.size())});
  }
  const std::size_t written = write_input(*trace, {data, room});
  return written == 0 ? size : written;
}
