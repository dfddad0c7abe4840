#include "experiments.hpp"

#include "input_error.hpp"
#include "shrink.hpp"
#include "surroundings.hpp"

namespace assoc::kit {

Experiments::Experiments(const IsolatedRunner &runner, const Scope &scope, const Trial &failed,
                         ShowProgress progress)
    : attempt{.effort = failed.races.latest, .layout = failed.layout, .is_quick = true},
      runner_(runner), scope_(scope), kind_(failed.verdict.kind),
      may_hang_(failed.verdict.stop == Stop::hang), progress_(std::move(progress)) {
  // The way of racing that found it is the likeliest to find it again.
  attempt.effort.warm = attempt.effort.warm || attempt.effort.random > 0;
  attempt.effort.random = failed.trace.schedule.size > 2 || attempt.effort.random > 0
                              ? std::max(600U, attempt.effort.random)
                              : 0;
  renew();
}

void Experiments::renew() { deadline_ = Clock::now() + std::chrono::seconds(12); }

std::optional<Trial> Experiments::failure_of(const Trace &trace) {
  try {
    for (Attempt next = attempt; next.layout < attempt.layout + tries && !is_spent();
         ++next.layout) {
      progress_("shrinking a failure", ++runs_);
      Trial trial = runner_.run(trace, scope_, next);
      if (trial.verdict.kind == kind_ && (may_hang_ || trial.verdict.stop != Stop::hang)) {
        return trial;
      }
    }
  } catch (const InputError &) { // NOLINT(bugprone-empty-catch): the change made it ill formed.
  } catch (const Interrupted &) {
    is_interrupted_ = true; // What is known so far is still worth reporting.
  }
  return std::nullopt;
}

Trial Experiments::shrunk(Trial failed, const std::function<bool(const Trial &)> &is_wanted) {
  shrink(
      Trace(failed.trace),
      [&](const Trace &candidate) {
        std::optional<Trial> trial = failure_of(candidate);
        // With two values merged, any fault in replacing would be blamed on this rule.
        const bool misleads = trial && trial->verdict.exercised.has(Rule::SET_5) &&
                              !failed.verdict.exercised.has(Rule::SET_5);
        return trial && !misleads && is_wanted(*trial) && (failed = std::move(*trial), true);
      },
      [&] { return is_spent(); });
  return failed;
}

} // namespace assoc::kit
