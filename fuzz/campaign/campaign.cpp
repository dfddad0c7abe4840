#include "campaign.hpp"

#include "edit.hpp"
#include "likeness.hpp"
#include "print.hpp"
#include "reshape.hpp"
#include "surroundings.hpp"
#include "witness.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assoc::kit {
namespace {

using Kind = Verdict::Kind;

constexpr std::size_t most_inconclusive = 5;
constexpr std::size_t most_witnesses = 300;
constexpr std::size_t most_recurrences = 100;
constexpr std::size_t recurrences_in_a_shrink = 20; // By what each costs.
constexpr std::uint32_t layouts_to_try = 16;

bool breaks_a_rule(const Trial &trial) { return trial.verdict.kind == Kind::broken_rule; }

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
  for (const Finding &finding : findings) {
    for (const Witness &witness : finding.witnesses) {
      if (witness.is_in_force() && !witness.varies()) {
        steering_.avoid(witness.trigger);
      }
    }
  }
}

void Campaign::search(const Series &series) {
  steer_by_sure_witnesses();
  Sweep sweep(series, runner_, scope_, steering_);
  const auto show = [&](std::uint64_t done) { progress(series.name, done); };
  for (std::uint64_t last = UINT64_MAX, times = 0; !has_ended_;) {
    // Each recurrence of such a hang would otherwise take the whole time-out.
    sweep.is_quick = finding_that_varies(Symptom::hang) != nullptr && !series.most_for_a_batch;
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
    ++tally.steered;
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
  // No trigger can fence off a fault that depends on addresses or on earlier traces.
  if (is_a_recurrence(suspect)) {
    const bool was_in_the_way = recurrences_ >= most_recurrences;
    count_recurrences(1);
    // One that the triggers have not stopped now and then gets a trigger of its own.
    if (!was_in_the_way || recurrences_ % 10 != 0) {
      return;
    }
  }
  if (sweep.is_quick && suspect.ending.cause == ChildProcess::Ending::Cause::silent &&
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
  for (experiments.attempt.layout = 0; experiments.attempt.layout < 6;
       ++experiments.attempt.layout) {
    if (!experiments.failure_of(failed.trace)) {
      return false;
    }
  }
  return true;
}

Finding *Campaign::finding_that_varies(Symptom symptom) {
  const auto found = std::ranges::find_if(findings, [&](const Finding &finding) {
    return std::ranges::any_of(finding.witnesses, [&](const Witness &witness) {
      return witness.is_in_force() && witness.varies() && witness.shows(symptom);
    });
  });
  return found == findings.end() ? nullptr : &*found;
}

/// A simpler policy may have led the shrinker to a known bug, so the original's policies count.
Finding *Campaign::finding_met_by(const Trial &shrunk, const Trace &original,
                                  bool any_mismatch_will_do) {
  Verdict on_model = steering_.run_on_model(shrunk.trace);
  on_model.exercised.add(shrunk.verdict.exercised);
  const auto found = std::ranges::find_if(findings, [&](const Finding &finding) {
    return std::ranges::any_of(finding.witnesses, [&](const Witness &witness) {
      return witness.is_in_force() &&
             (witness.shows(shrunk.verdict.symptom) ||
              (any_mismatch_will_do && shrunk.verdict.stop == Stop::none &&
               !witness.shows(Symptom::crash) && !witness.shows(Symptom::hang))) &&
             witness.trigger.is_met_by(shrunk.trace, on_model) &&
             witness.trigger.policies_are_met_by(original);
    });
  });
  return found == findings.end() ? nullptr : &*found;
}

std::optional<Trial> Campaign::failure_beyond_the_known(Trace trace) {
  drop_expectations(trace);
  steering_.apply(trace);
  Trial trial = runner_.run_every_try(std::move(trace), scope_);
  return breaks_a_rule(trial) ? std::optional(std::move(trial)) : std::nullopt;
}

const Finding *Campaign::explanation_for(const Trial &failed) {
  if (!breaks_a_rule(failed) || findings.empty()) {
    return nullptr;
  }
  const auto has_same_symptom = [&](const Trial &trial) {
    return trial.verdict.symptom == failed.verdict.symptom;
  };
  const Trial shrunk =
      Experiments(runner_, scope_, failed, progress).shrunk(failed, has_same_symptom);
  // One bug may show as a wrong reply in one trace, and as an early death in another.
  const Finding *finding = finding_met_by(shrunk, failed.trace, true);
  return finding != nullptr && !failure_beyond_the_known(failed.trace) ? finding : nullptr;
}

// The witness keeps clear of every trigger so far, so that its own covers new ground. If it can
// then be shrunk further, to meet one with the same symptom, it is another sign of that bug.
void Campaign::investigate(Trial failed, const std::string &origin, std::uint32_t tries) {
  Experiments experiments(runner_, scope_, failed, progress);
  experiments.tries = tries;
  if (std::ranges::any_of(failed.trace.commands, &Command::expects)) {
    Trace plain = failed.trace;
    drop_expectations(plain);
    failed = experiments.failure_of(plain).value_or(failed);
  }
  const auto is_clear = [&](const Trial &trial) {
    return !steering_.meets_a_trigger(trial.trace) &&
           !steering_.has_strayed(trial.trace, trial.verdict);
  };
  const bool was_clear = is_clear(failed);
  Trial shrunk = experiments.shrunk(failed, [&](const Trial &trial) {
    return was_clear ? is_clear(trial) : trial.verdict.symptom == failed.verdict.symptom;
  });
  // Another witness of a fault that varies would tell a reader nothing.
  if (is_a_recurrence(shrunk) ||
      (finding_that_varies(shrunk.verdict.symptom) != nullptr && !experiments.is_spent() &&
       is_a_coincidence(shrunk.trace, shrunk.verdict.exercised))) {
    count_recurrences(recurrences_in_a_shrink);
    if (recurrences_ >= most_recurrences) {
      steering_.avoid(witness_for(shrunk, experiments, steering_).trigger);
    }
    return;
  }
  if (shrunk.verdict.rule == Rule::THREAD_4) { // It may break the more basic rule too.
    Trace atomic = shrunk.trace;
    make_atomic(atomic);
    if (std::optional<Trial> trial = experiments.failure_of(atomic);
        trial && trial->verdict.rule == Rule::THREAD_1 && is_clear(*trial)) {
      shrunk = std::move(*trial);
    }
  }
  Finding *finding = nullptr;
  if (!findings.empty()) {
    experiments.renew();
    const Trial further = experiments.shrunk(shrunk, [&](const Trial &trial) {
      return trial.verdict.symptom == shrunk.verdict.symptom;
    });
    finding = finding_met_by(further, shrunk.trace, false);
  }
  // Experiments give up on a silent port early, so a hang counts only after the whole time-out.
  if (shrunk.ending.cause == ChildProcess::Ending::Cause::silent && finding == nullptr &&
      !experiments.is_spent()) {
    Attempt patient = experiments.attempt;
    patient.is_quick = false;
    patient.layout = shrunk.layout;
    Trial confirmed = runner_.run(shrunk.trace, scope_, patient);
    for (std::uint32_t again = 0; again < 2 * layouts_to_try && !breaks_a_rule(confirmed);
         ++again) {
      patient.layout = again;
      confirmed = runner_.run(shrunk.trace, scope_, patient);
    }
    if (!breaks_a_rule(confirmed)) { // A slow moment may have misled the shrinker.
      patient.layout = failed.layout;
      confirmed = runner_.run(failed.trace, scope_, patient);
    }
    if (!breaks_a_rule(confirmed)) {
      inconclusive.emplace_back(std::move(shrunk), origin);
      return;
    }
    shrunk = std::move(confirmed);
  }
  name_by_role(shrunk.trace);
  Witness witness = witness_for(shrunk, experiments, steering_);
  if (witness.comes_and_goes && finding_that_varies(shrunk.verdict.symptom) != nullptr) {
    count_recurrences(recurrences_in_a_shrink);
    return;
  }
  record(std::move(witness), std::move(shrunk), origin, finding);
  check_for_interruption();
}

void Campaign::record(Witness witness, Trial trial, const std::string &origin, Finding *finding) {
  if (!witness.varies() || recurrences_ >= most_recurrences) {
    steering_.avoid(witness.trigger);
  }
  witness.trace.tags = {witness.rule};
  number_lines(witness.trace);
  trial.trace = witness.trace;
  if (finding == nullptr || !finding->is_known()) {
    const auto score = [&](const Finding &each) {
      return each.is_known() ? Likeness::none : likeness(each, witness);
    };
    // The shrinker may have slipped from one bug to another, so its word is not the last.
    const Likeness least = finding == nullptr ? Likeness::loose : Likeness::close;
    const auto best = std::ranges::max_element(findings, {}, score);
    if (best != findings.end() && score(*best) >= least) {
      finding = &*best;
    }
    finding = finding == nullptr ? &findings.emplace_back() : finding;
  }
  const std::size_t place = finding->add(std::move(witness));
  has_ended_ = !on_witness(*finding, finding->witnesses[place], trial, origin) || has_ended_;
  if (witness_count() >= most_witnesses) {
    has_ended_ = true;
  }
}

} // namespace assoc::kit
