// The commands that run no port.
#include "commands.hpp"

#include "catalogue.hpp"
#include "export.hpp"
#include "input_error.hpp"
#include "input_files.hpp"
#include "narrate.hpp"
#include "outcomes.hpp"
#include "printable.hpp"

#include <fmt/format.h>

namespace assoc::kit {

ExitStatus list_ports(const Options & /*options*/) {
  for (const PortSource &port : builtin_ports()) {
    fmt::print("{:<9} {}\n", port.name, port.summary);
  }
  return ExitStatus::conforms;
}

ExitStatus list_outcomes(const Options &options) {
  const Trace trace = read_trace(options.paths[0]);
  std::size_t count = 0;
  for_each_outcome(trace, [&](std::span<const Event>) { ++count; });
  std::size_t nth = 0;
  for_each_outcome(trace, [&](std::span<const Event> events) {
    ++nth;
    fmt::print("{}# outcome {} of {}\n{}", nth == 1 ? "" : "\n", nth, count,
               printable(Narrator(trace).story(events)));
  });
  return ExitStatus::conforms;
}

ExitStatus export_traces(const Options &options) {
  if (options.export_json) {
    print_traces_json(options.paths.empty() ? builtin_corpus() : read_traces(options.paths));
  } else if (options.paths.size() == 1) {
    print_objc_program(read_trace(options.paths[0]));
  } else {
    throw InputError("export takes one trace, or --json and any number");
  }
  return ExitStatus::conforms;
}

} // namespace assoc::kit
