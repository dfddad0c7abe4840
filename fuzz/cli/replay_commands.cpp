// The commands that run the user's own traces on a port.
#include "commands.hpp"

#include "each_port.hpp"
#include "explain.hpp"
#include "files.hpp"
#include "input_error.hpp"
#include "print.hpp"
#include "progress.hpp"

#include <fmt/format.h>

namespace assoc {
namespace {

/// A longer run is not shrunk just to name its rule.
constexpr std::size_t most_events_to_shrink = 500;

Trial run_file(const Target &target, const Trace &trace, const Scope &scope) {
  Trial trial = target.subject.run(trace, scope, thorough_rounds);
  if (trial.verdict.kind == Verdict::Kind::too_deep) {
    const std::size_t command =
        std::min<std::size_t>(trial.events.back().command, trace.commands.size() - 1);
    throw InputError(trace.file, trace.commands[command].line, trial.detail);
  }
  return trial;
}

Row replay_one(const Target &target, const Trace &trace) {
  Row row{trace.file, "", Standing::not_checked, ""};
  if (const Capabilities missing = trace.needs().without(target.subject.capabilities());
      !missing.empty()) {
    row.note = "needs " + missing.text();
    return row;
  }
  Trial trial = run_file(target, trace, target.steered_scope());
  Verdict &verdict = trial.verdict;
  if (verdict.kind == Verdict::Kind::broken_rule && verdict.stop != Stop::hang &&
      !trace.has_threads() && trial.events.size() <= most_events_to_shrink) {
    verdict.rule = target.subject.shrink(trial, target.steered_scope(), true).verdict.rule;
  }
  if (verdict.kind == Verdict::Kind::pass) {
    row.standing = Standing::pass;
    row.note = skipped_note(trial);
  } else if (verdict.kind == Verdict::Kind::excused) {
    const std::string why = target.why_waived(verdict.rule);
    row.standing = why.empty() ? Standing::known : Standing::not_checked;
    row.note = fmt::format("it calls on {}: {}", info(verdict.rule).id,
                           why.empty() ? target.known.at(verdict.rule) : why);
  } else {
    Explanation &explanation = row.explanations.emplace_back(explain(trial));
    explanation.reproduce = target.replay_command(trace.file);
    row.standing = verdict.failed() ? Standing::fail : Standing::inconclusive;
    row.note = skipped_note(trial);
  }
  return row;
}

} // namespace

ExitStatus replay(const Options &options) {
  const std::vector<Trace> traces = read_traces(options.paths);
  return report_on_each_port(options, false, [&](const Target &target, Report &report) {
    Progress progress;
    for (const Trace &trace : traces) {
      report.rows.push_back(replay_one(target, trace));
      progress.show("replaying", report.rows.size());
    }
    report.effort = fmt::format("{} {}", traces.size(), traces.size() == 1 ? "trace" : "traces");
  });
}

ExitStatus shrink_file(const Options &options) {
  const Trace trace = read_trace(options.paths[0]);
  const std::vector<PortSource> ports = chosen_ports(options);
  if (ports.size() > 1) {
    throw InputError("shrink takes one port");
  }
  const Target target(options, ports[0]);
  if (const Sandbox::Ending &start = target.subject.start(); start.stop != Stop::none) {
    fmt::print(stderr, "{}", printable(explanation_text(explain_start(ports[0].name, start))));
    return ExitStatus::fails;
  }
  if (const Capabilities missing = trace.needs().without(target.subject.capabilities());
      !missing.empty()) {
    fmt::print(stderr, "{}: not checked: needs {}\n", trace.file, missing.text());
    return ExitStatus::inconclusive;
  }
  const Trial trial = run_file(target, trace, target.steered_scope());
  if (!trial.verdict.failed()) {
    fmt::print(stderr, "{}: nothing to shrink: it does not fail on {}\n", trace.file,
               ports[0].name);
    return trial.verdict.kind == Verdict::Kind::pass ? ExitStatus::conforms
                                                     : ExitStatus::inconclusive;
  }
  Trial smallest = target.subject.shrink(trial, target.steered_scope(), true);
  smallest.trace.tags = {};
  if (smallest.verdict.rule != Rule::none) {
    smallest.trace.tags.add(smallest.verdict.rule);
  }
  fmt::print("{}", trace_text(smallest.trace));
  return ExitStatus::fails;
}

} // namespace assoc
