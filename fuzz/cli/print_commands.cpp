// The commands that run no port.
#include "commands.hpp"

#include "catalogue.hpp"
#include "export.hpp"
#include "files.hpp"
#include "input_error.hpp"
#include "narrate.hpp"
#include "outcomes.hpp"

#include <fmt/format.h>

namespace assoc {

ExitStatus list_ports(const Options & /*options*/) {
  for (const PortSource &port : builtin_ports()) {
    fmt::print("{:<9} {}\n", port.name, port.summary);
  }
  return ExitStatus::conforms;
}

ExitStatus list_outcomes(const Options &options) {
  const Trace trace = read_trace(options.paths[0]);
  const auto outcomes = legal_outcomes(trace);
  for (std::size_t index = 0; index < outcomes.size(); ++index) {
    fmt::print("{}# outcome {} of {}\n{}", index == 0 ? "" : "\n", index + 1, outcomes.size(),
               printable(Narrator(trace, outcomes[index]).story()));
  }
  return ExitStatus::conforms;
}

ExitStatus export_traces(const Options &options) {
  if (options.export_json) {
    fmt::print("{}",
               traces_json(options.paths.empty() ? builtin_corpus() : read_traces(options.paths)));
  } else if (options.paths.size() == 1) {
    fmt::print("{}", objc_program(read_trace(options.paths[0])));
  } else {
    throw InputError("export takes one trace, or --json and any number");
  }
  return ExitStatus::conforms;
}

} // namespace assoc
