#include "trace_row.hpp"

#include "explain.hpp"
#include "input_error.hpp"
#include "narrate.hpp"
#include "output_files.hpp"
#include "validate.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assoc::kit {
namespace {

using Kind = Verdict::Kind;

/// A longer run is not shrunk just to name its rule.
constexpr std::size_t most_events_to_shrink = 500;

/// For a debugger or valgrind. A crash ends the command, and nothing stops a hang.
Trial run_in_process(const PortSetup &setup, const Trace &trace, bool logs) {
  Narrator narrator(trace);
  DriverOptions options;
  if (logs) {
    options.on_event = [&](const Event &event) { show(narrator.log_line(event)); };
  }
  const auto transcript = std::make_shared<SharedTranscript>(
      std::min(limits::events + 1, (16 * events_for(validate(trace))) + (1 << 20)));
  InProcessRunner runner(setup.runner.source().open(), **transcript, options);
  runner.run(trace, setup.scope, RaceEffort::thorough());
  Trial trial = conclude(trace, transcript, {}, setup.scope);
  trial.races = *runner.counts;
  trial.ending.modules.resize(128);
  trial.ending.modules.resize(list_modules(trial.ending.modules));
  runner.reset_port();
  return trial;
}

bool has_checked_something(const Trial &trial) {
  return std::ranges::any_of(trial.events(), [](const Event &event) {
    return event.kind == Event::Kind::call && event.command != Event::no_command &&
           event.call.op != Op::push && event.call.op != Op::pop;
  });
}

/// Why a pass proves nothing, if it does not.
std::string doubt_about(const Trial &passed) {
  const auto slip = std::ranges::find_if(passed.trace.slips, &Slip::spoils_the_trace);
  if (slip != passed.trace.slips.end()) {
    return fmt::format("line {}: {}", slip->line, slip->problem);
  }
  if (!has_checked_something(passed)) {
    return "it made no call that could be checked";
  }
  std::vector<OpSet> threads = racing_ops(passed.trace);
  std::erase(threads, OpSet{});
  return threads.size() > 1 && passed.races.overlapping == 0 ? "its threads' calls never overlapped"
                                                             : "";
}

void fail_row(const PortSetup &setup, Trial trial, Row &row) {
  Verdict &verdict = trial.verdict;
  if (verdict.kind == Kind::broken_rule && verdict.stop != Stop::hang &&
      !setup.options.in_process && !trial.trace.has(Op::thread) &&
      trial.events().size() <= most_events_to_shrink) {
    verdict.rule = Experiments(setup.runner, setup.scope, trial, [](auto, auto) {
                   }).shrunk(trial, [](const Trial &) {
                       return true;
                     }).verdict.rule;
  }
  row.status = verdict.failed() ? RowStatus::fail : RowStatus::inconclusive;
  Explanation &explanation = row.explanations.emplace_back(explain(trial));
  explanation.reproduce = setup.replay_command(row.name);
  row.note = explanation.summary;
}

void judge_trace(const PortSetup &setup, Campaign &campaign, const Trace &trace, Row &row) {
  Trial trial = run_users_trace(setup, trace);
  if (trial.verdict.kind == Kind::pass) {
    row.note = doubt_about(trial);
    row.status = row.note.empty() ? RowStatus::pass : RowStatus::inconclusive;
    row.note = row.note.empty() ? skipped_note(trial) : row.note;
    campaign.tally.add(trace, trial.verdict, trial.races);
    return;
  }
  ++campaign.tally.traces;
  if (trial.verdict.kind == Kind::excused) {
    // The waiver covers only the commands that call on the rule.
    if (std::optional<Trial> other = campaign.failure_beyond_the_known(trace)) {
      fail_row(setup, std::move(*other), row);
      return;
    }
    const std::string why = setup.why_left_out(trial.verdict.rule);
    row.status = why.empty() ? RowStatus::known : RowStatus::not_checked;
    row.note = fmt::format("it calls on {}: {}", info(trial.verdict.rule).id,
                           why.empty() ? setup.known.waived.at(trial.verdict.rule) : why);
  } else if (const Finding *finding = campaign.explanation_for(trial);
             finding != nullptr && finding->is_known()) {
    row.status = RowStatus::known;
    row.note = fmt::format("{}: {}", info(finding->rule()).id, finding->reason);
  } else {
    fail_row(setup, std::move(trial), row);
  }
}

} // namespace

Trial run_users_trace(const PortSetup &setup, const Trace &trace) {
  const Options &options = setup.options;
  // A trace with threads runs many times, and only the last is of interest.
  const bool logs_at_once =
      options.log && options.in_process && !trace.has(Op::thread) && !trace.has(Op::churn);
  Trial trial = options.in_process ? run_in_process(setup, trace, logs_at_once)
                                   : setup.runner.run_every_try(trace, setup.scope);
  Narrator narrator(trace);
  for (const Event &event :
       trial.events().first(options.log && !logs_at_once ? trial.events().size() : 0)) {
    show(narrator.log_line(event));
  }
  if (trial.verdict.kind == Kind::unfinished) {
    const std::size_t command =
        std::min<std::size_t>(trial.events().back().command, trace.commands.size() - 1);
    throw InputError(trace.file, trace.commands[command].line,
                     trial.verdict.stop == Stop::past_limit
                         ? trial.detail()
                         : "this has too many events for --in-process");
  }
  return trial;
}

Row row_for_trace(const PortSetup &setup, Campaign &campaign, const Trace &trace) {
  Row row{.name = trace.file, .status = RowStatus::not_checked};
  const auto start = Clock::now();
  const Capabilities missing = trace.needs().without(setup.scope.capabilities);
  missing.empty() ? judge_trace(setup, campaign, trace, row)
                  : void(row.note = "needs " + missing.text());
  row.seconds = Seconds(Clock::now() - start).count();
  return row;
}

} // namespace assoc::kit
