// Any bytes either parse or are refused with an InputError, and what parses survives printing.
#include "parse.hpp"
#include "print.hpp"
#include "require.hpp"
#include "trace_target.hpp"

using namespace assoc::kit;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  std::string printed;
  try {
    printed = trace_text(parse_trace("input", as_text(data, size)));
  } catch (const InputError &error) {
    require(std::string_view(error.what()).starts_with("input:"), "an error names its place");
    return 0;
  }
  require(trace_text(parse_trace("printed", printed)) == printed,
          "printing and parsing round-trip");
  if (const std::optional<Trace> trace = parse_input(printed); trace && !trace->has(Op::thread)) {
    static FuzzedPort &model = *new FuzzedPort(std::make_unique<ModelPort>());
    model.check(*trace);
  }
  return 0;
}
