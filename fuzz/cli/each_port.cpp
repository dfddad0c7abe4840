#include "each_port.hpp"

#include "explain.hpp"
#include "input_files.hpp"
#include "output_files.hpp"
#include "report_files.hpp"
#include "surroundings.hpp"

#include <fmt/format.h>

namespace assoc::kit {
namespace {

void note_lost_capabilities(const PortSetup &setup, Report &report) {
  const Capabilities lost =
      setup.known.capabilities.value_or(Capabilities{}).without(setup.scope.capabilities);
  if (!lost.empty()) {
    report.rows.push_back(
        {.name = "capabilities",
         .status = RowStatus::fail,
         .note = fmt::format("the port no longer declares {}, which {}:{} lists", lost.text(),
                             setup.options.known_failures, setup.known.capabilities_line)});
  }
}

Report report_on(const Options &options, const PortSource &source, std::span<const Trace> traces,
                 const FillReport &fill) {
  Report report{source.name, std::string(level_words[options.level])};
  const auto start = Clock::now();
  try {
    const PortSetup setup(options, source);
    if (setup.runner.start_fault()) {
      const Explanation explanation = explain_start(setup.runner);
      report.rows.push_back({"handshake", "", RowStatus::fail, explanation.seen, {explanation}});
    } else {
      note_lost_capabilities(setup, report);
      fill(setup, traces, report);
    }
  } catch (const Interrupted &interruption) {
    report.cut_short(interruption.what());
  }
  report.effort.seconds = Seconds(Clock::now() - start).count();
  // Else JUnit, which has no status of its own, would look green.
  if (report.status() == ExitStatus::inconclusive &&
      std::ranges::count(report.rows, RowStatus::inconclusive, &Row::status) == 0) {
    report.rows.push_back(
        {.name = "run", .status = RowStatus::inconclusive, .note = "nothing was checked"});
  }
  return report;
}

} // namespace

ExitStatus report_on_each_port(const Options &options, const FillReport &fill) {
  prepare_outputs(options);
  const std::vector<PortSource> sources = chosen_ports(options);
  const std::vector<Trace> traces = read_traces(options.paths);
  if (!options.in_process) { // There a port that hangs could not be stopped.
    catch_interruptions();
  }
  std::vector<Report> reports;
  ExitStatus status = ExitStatus::conforms;
  for (const PortSource &source : sources) {
    show(reports.empty() ? "" : "\n");
    const Report &report = reports.emplace_back(report_on(options, source, traces, fill));
    show(report_text(report));
    status = status == ExitStatus::fails || report.status() == ExitStatus::conforms
                 ? status
                 : report.status();
  }
  write_reports(options, reports);
  return status;
}

} // namespace assoc::kit
