#include "campaign.hpp"

#include "edit.hpp"
#include "plan.hpp"
#include "witness.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assoc::kit {
namespace {

using Kind = Verdict::Kind;

constexpr std::size_t most_inconclusive = 5;

} // namespace

Campaign::Campaign(const IsolatedRunner &runner, const Scope &scope, std::vector<Finding> known)
    : findings(std::move(known)), runner_(runner), scope_(scope), steering_(scope) {
  steer_by_sure_witnesses();
}

std::size_t Campaign::witness_count() const {
  std::size_t count = 0;
  for (const Finding &finding : findings) {
    count += finding.witnesses.size();
  }
  return count;
}

void Campaign::replay_known() {
  std::vector<Trial> changed;
  std::uint64_t done = 0;
  for (Finding &finding : findings) {
    for (Witness &witness : finding.witnesses) {
      progress("replaying the known failures", done++);
      std::optional<Trial> other = replay_witness(witness, runner_, scope_);
      if (other) {
        changed.push_back(std::move(*other));
      }
    }
    // If a bug that depends on addresses still shows, a witness that passes has only been lucky.
    if (std::ranges::any_of(finding.witnesses, &Witness::comes_and_goes) &&
        std::ranges::count(finding.witnesses, Witness::Status::same, &Witness::status) > 0) {
      for (Witness &witness : finding.witnesses) {
        witness.status =
            witness.status == Witness::Status::passes ? Witness::Status::not_run : witness.status;
      }
    }
  }
  steer_by_sure_witnesses();
  for (Trial &trial : changed) {
    const std::string origin = fmt::format("a known failure that has changed, at {}:{}",
                                           trial.trace.file, trial.trace.commands.front().line);
    investigate(std::move(trial), origin, 1);
  }
}

// The trigger of a fault that comes and goes is a poor guess, and may cover most traces. So each
// series starts without those, and takes them up only if the fault keeps getting in its way.
void Campaign::steer_by_sure_witnesses() {
  steering_.forget_triggers();
  recurrences_ = 0;
  steering_.avoid(findings, [](const Witness &witness) { return !witness.varies(); });
}

void Campaign::search(const Series &series) {
  steer_by_sure_witnesses();
  Sweep sweep(series, runner_, scope_, steering_);
  const auto show = [&](std::uint64_t done) { progress(series.name, done); };
  for (std::uint64_t last = UINT64_MAX, times = 0; !has_ended_;) {
    // Each recurrence of such a hang would otherwise take the whole time-out.
    sweep.is_quick = !series.is_steered ||
                     (finding_that_varies(Symptom::hang) != nullptr && !series.has_long_pauses);
    std::optional<Trial> suspect = sweep.until_failure(tally, show);
    if (!suspect) {
      return;
    }
    const std::size_t witnesses = witness_count();
    follow_up(std::move(*suspect), series, sweep);
    // A trace may show several faults, each of which hides the next.
    times = std::exchange(last, sweep.next) == sweep.next ? times + 1 : 0;
    sweep.next += witness_count() > witnesses && times < 3 ? 0 : 1;
    has_ended_ = has_ended_ || inconclusive.size() >= most_inconclusive;
  }
}

void Campaign::search_up_to_the_known(const Series &series) {
  steer_by_sure_witnesses();
  std::vector<Trace> traces;
  for (std::uint64_t nth = 0; nth < series.size; ++nth) {
    if (Trace trace = series.trace_at(nth);
        !trace.has(Op::thread) && steering_.meets_a_trigger(trace)) {
      traces.push_back(std::move(trace));
    }
  }
  Series whole = stored_series(series.name, std::move(traces), scope_.capabilities, {});
  whole.jobs = series.jobs;
  whole.is_steered = false;
  search(whole);
}

/// In a fresh process: alone, or else at other addresses, or else after the traces before it.
std::optional<Trial> Campaign::reproduce(const Trial &suspect, const Sweep &sweep,
                                         std::uint32_t &tries) const {
  // Of the ways to race, this is the quickest that can be repeated.
  Attempt attempt{.effort = {.warm = true}, .is_quick = suspect.verdict.stop == Stop::hang};
  Trial trial = runner_.run(suspect.trace, scope_, attempt);
  attempt.effort = suspect.races.latest;
  attempt.effort.free *= 10;
  if (!breaks_a_rule(trial) && suspect.trace.has(Op::thread)) {
    trial = runner_.run(suspect.trace, scope_, attempt);
  }
  while (!breaks_a_rule(trial) && ++attempt.layout < layouts_to_try) {
    trial = runner_.run(suspect.trace, scope_, attempt);
    tries = 4;
  }
  std::vector<Trace> traces{suspect.trace};
  attempt.layout = 0;
  for (std::uint64_t first = sweep.next;
       !breaks_a_rule(trial) && first > sweep.batch_start && !suspect.trace.has(Op::thread);) {
    std::ranges::reverse(traces);
    for (std::size_t more = traces.size(); more > 0 && first > sweep.batch_start; --more) {
      traces.push_back(sweep.trace_at(--first));
    }
    std::ranges::reverse(traces);
    trial = runner_.run(joined(traces), scope_, attempt);
    tries = 1;
  }
  return breaks_a_rule(trial) ? std::optional(std::move(trial)) : std::nullopt;
}

void Campaign::follow_up(Trial suspect, const Series &series, const Sweep &sweep) {
  const std::string origin = suspect.trace.file.empty()
                                 ? fmt::format("{}, trace {}", series.name, sweep.next)
                                 : suspect.trace.file;
  if (steering_.has_strayed(suspect.trace, suspect.verdict)) {
    tally.steered += series.is_steered ? 1 : 0;
    return;
  }
  if (suspect.verdict.stop == Stop::out_of_room || suspect.verdict.kind == Kind::pass) {
    suspect = runner_.run(std::move(suspect.trace), scope_, {.effort = series.effort});
  }
  if (suspect.verdict.kind == Kind::pass) {
    tally.add(suspect.trace, suspect.verdict, suspect.races);
    return;
  }
  if (suspect.verdict.kind == Kind::excused || suspect.verdict.stop == Stop::past_limit) {
    return;
  }
  // Each experiment on a hang is slow, and shrinking could only lead back to this trigger.
  const Finding *hang = finding_with([&](const Witness &witness) {
    return suspect.verdict.symptom == Symptom::hang && witness.comes_and_goes &&
           witness.shows(Symptom::hang) &&
           witness.trigger.is_met_by(suspect.trace, suspect.verdict);
  });
  if (hang != nullptr && hang->is_known()) {
    count_recurrences(1);
    return;
  }
  // No trigger can fence off a fault that depends on addresses or on earlier traces.
  if (is_a_recurrence(suspect)) {
    const bool was_in_the_way = recurrences_ >= most_recurrences;
    count_recurrences(1);
    // Once the triggers are in use, every tenth that gets past them is given one of its own.
    if (!was_in_the_way || recurrences_ % 10 != 0) {
      return;
    }
  }
  if (sweep.is_quick && hang == nullptr &&
      suspect.ending.cause == ChildProcess::Ending::Cause::silent &&
      !breaks_a_rule(runner_.run(suspect.trace, scope_, {.effort = series.effort}))) {
    return; // It was only slow.
  }
  std::uint32_t tries = 1;
  std::optional<Trial> failed =
      breaks_a_rule(suspect) ? reproduce(suspect, sweep, tries) : std::nullopt;
  if (failed) {
    investigate(std::move(*failed), origin, tries);
    return;
  }
  if (!breaks_a_rule(suspect) || suspect.ending.cause == ChildProcess::Ending::Cause::silent) {
    inconclusive.emplace_back(std::move(suspect), origin);
    return;
  }
  investigate(std::move(suspect), origin, 0); // The transcript is evidence enough.
}

void Campaign::count_recurrences(std::size_t count) {
  if (recurrences_ < most_recurrences && recurrences_ + count >= most_recurrences) {
    steering_.forget_triggers();
    steering_.avoid(findings);
  }
  recurrences_ += count;
}

/// Whether a fault with this symptom is known to come and go, and this failure does so too.
bool Campaign::is_a_recurrence(const Trial &failed) {
  return breaks_a_rule(failed) && finding_that_varies(failed.verdict.symptom) != nullptr &&
         !always_fails_alone(failed);
}

bool Campaign::always_fails_alone(const Trial &failed) const {
  Experiments experiments(runner_, scope_, failed, progress);
  for (experiments.attempt.layout = 0; experiments.attempt.layout < sure_layouts;
       ++experiments.attempt.layout) {
    if (!experiments.failure_of(failed.trace)) {
      return false;
    }
  }
  return true;
}

Finding *Campaign::finding_with(const std::function<bool(const Witness &)> &is_wanted) {
  const auto found = std::ranges::find_if(findings, [&](const Finding &finding) {
    return std::ranges::any_of(finding.witnesses, [&](const Witness &witness) {
      return witness.is_in_force() && is_wanted(witness);
    });
  });
  return found == findings.end() ? nullptr : &*found;
}

Finding *Campaign::finding_that_varies(Symptom symptom) {
  return finding_with([&](const Witness &witness) {
    return (witness.comes_and_goes || witness.trace.has(Op::reset)) && witness.shows(symptom);
  });
}

} // namespace assoc::kit
