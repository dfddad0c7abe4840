// The part of Campaign that turns a failure into a witness, and finds the bug that it belongs to.
#include "campaign.hpp"

#include "blame.hpp"
#include "edit.hpp"
#include "likeness.hpp"
#include "print.hpp"
#include "surroundings.hpp"
#include "witness.hpp"

#include <algorithm>

namespace assoc::kit {
namespace {

constexpr std::size_t most_witnesses = 300;
constexpr std::size_t recurrences_in_a_shrink = 20; // A shrink costs about as much as so many.

} // namespace

/// A simpler policy may have led the shrinker to a known bug, so the original's policies count.
Finding *Campaign::finding_met_by(const Trial &shrunk, const Trace &original,
                                  bool any_mismatch_will_do) {
  Verdict on_model = steering_.run_on_model(shrunk.trace);
  on_model.exercised.add(shrunk.verdict.exercised);
  return finding_with([&](const Witness &witness) {
    return (witness.shows(shrunk.verdict.symptom) ||
            (any_mismatch_will_do && shrunk.verdict.stop == Stop::none &&
             !witness.shows(Symptom::crash) && !witness.shows(Symptom::hang))) &&
           witness.trigger.is_met_by(shrunk.trace, on_model) &&
           witness.trigger.policies_are_met_by(original);
  });
}

/// A port that breaks a rule at any size may damage its memory, and then do anything now and then.
Finding *Campaign::finding_that_breaks_any(const RuleSet &rules) {
  return finding_with([&](const Witness &witness) {
    return !is_everyday(witness.rule) && !witness.varies() && !witness.trigger.threshold &&
           rules.has(witness.rule);
  });
}

bool Campaign::is_a_known_coincidence(const Trial &shrunk) {
  const Symptom symptom = shrunk.verdict.symptom;
  const auto is_of_keys = [&](const Witness &witness) {
    return witness.shows(symptom) && needs_particular_keys(witness.trace, witness.trigger.rules);
  };
  return shrunk.trace.has(Op::reset)
             ? finding_that_varies(symptom) != nullptr
             : needs_particular_keys(shrunk.trace, shrunk.verdict.exercised) &&
                   finding_with(is_of_keys) != nullptr;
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

/// Experiments give up on a silent port early, so a hang counts only after the whole time-out.
Trial Campaign::confirm_hang(const Trial &shrunk, const Trial &original, Attempt attempt) const {
  attempt.is_quick = false;
  attempt.layout = shrunk.layout;
  Trial trial = runner_.run(shrunk.trace, scope_, attempt);
  for (attempt.layout = 0; attempt.layout < 2 * layouts_to_try && !breaks_a_rule(trial);
       ++attempt.layout) {
    trial = runner_.run(shrunk.trace, scope_, attempt);
  }
  attempt.layout = original.layout; // A slow moment may have misled the shrinker.
  return breaks_a_rule(trial) ? trial : runner_.run(original.trace, scope_, attempt);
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
  const bool is_minimal = !experiments.is_spent(); // Then the fault needs all that is left.
  // Another witness of a fault that varies would tell a reader nothing.
  if (is_a_recurrence(shrunk) || (is_minimal && is_a_known_coincidence(shrunk))) {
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
  if (finding != nullptr && !was_clear) {
    return; // It covers no new ground.
  }
  if (shrunk.ending.cause == ChildProcess::Ending::Cause::silent && finding == nullptr &&
      !experiments.is_spent()) {
    Trial confirmed = confirm_hang(shrunk, failed, experiments.attempt);
    if (!breaks_a_rule(confirmed)) {
      inconclusive.emplace_back(std::move(shrunk), origin);
      return;
    }
    shrunk = std::move(confirmed);
  }
  name_by_role(shrunk.trace);
  Witness witness = witness_for(shrunk, experiments, steering_);
  if (witness.trace.has(Op::thread) && !witness.comes_and_goes && !experiments.is_spent()) {
    // It may need the schedules that ran before it, and then a gate would take it to be fixed.
    Witness replayed = witness;
    replay_witness(replayed, runner_, scope_);
    witness.comes_and_goes = replayed.status != Witness::Status::same;
  }
  if (witness.comes_and_goes && finding_that_varies(shrunk.verdict.symptom) != nullptr) {
    count_recurrences(recurrences_in_a_shrink);
    return;
  }
  if (finding == nullptr && witness.varies() && is_minimal) {
    finding = finding_that_breaks_any(witness.steps);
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
