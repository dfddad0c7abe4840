// The commands that run the user's own traces on a port.
#include "commands.hpp"

#include "each_port.hpp"
#include "explain.hpp"
#include "input_error.hpp"
#include "input_files.hpp"
#include "output_files.hpp"
#include "print.hpp"
#include "progress.hpp"
#include "rule_report.hpp"
#include "trace_row.hpp"

#include <fmt/format.h>

#include <unistd.h>

namespace assoc::kit {

ExitStatus replay(const Options &options) {
  return report_on_each_port(
      options, [&](const PortSetup &setup, std::span<const Trace> traces, Report &report) {
        Campaign campaign(setup.runner, setup.scope, setup.known.findings);
        Progress progress;
        for (const Trace &trace : traces) {
          report.rows.push_back(row_for_trace(setup, campaign, trace));
          report.effort = effort_in(campaign.tally);
          progress.show("replaying", report.rows.size());
        }
      });
}

ExitStatus shrink_file(const Options &options) {
  const std::vector<PortSource> ports = chosen_ports(options);
  if (ports.size() > 1) {
    throw InputError("shrink takes one port");
  }
  const Trace trace = read_trace(options.paths[0]);
  const PortSetup setup(options, ports[0]);
  if (setup.runner.start_fault()) {
    warn(explanation_text(explain_start(setup.runner)));
    return ExitStatus::fails;
  }
  if (const Capabilities missing = trace.needs().without(setup.scope.capabilities);
      !missing.empty()) {
    warn(fmt::format("{}: not checked: needs {}\n", trace.file, missing.text()));
    return ExitStatus::inconclusive;
  }
  const Trial trial = run_users_trace(setup, trace);
  if (!trial.verdict.failed()) {
    warn(fmt::format("{}: nothing to shrink: it does not fail on {}\n", trace.file, ports[0].name));
    return trial.verdict.kind == Verdict::Kind::pass ? ExitStatus::conforms
                                                     : ExitStatus::inconclusive;
  }
  Progress progress;
  Experiments experiments(setup.runner, setup.scope, trial,
                          [&](auto activity, auto done) { progress.show(activity, done); });
  Trial smallest = experiments.shrunk(
      trial, [&](const Trial &each) { return each.verdict.symptom == trial.verdict.symptom; });
  progress.erase();
  warn(experiments.is_spent()
           ? "The budget for shrinking ran out; shrink the result again to go on.\n"
           : "");
  smallest.trace.tags =
      smallest.verdict.rule == Rule::none ? RuleSet{} : RuleSet{smallest.verdict.rule};
  // A terminal is shown text, and a file gets the trace's own bytes.
  isatty(STDOUT_FILENO) != 0 ? show(trace_text(smallest.trace))
                             : fmt::print("{}", trace_text(smallest.trace));
  return ExitStatus::fails;
}

} // namespace assoc::kit
