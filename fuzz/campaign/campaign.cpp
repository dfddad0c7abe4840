#include "campaign.hpp"

#include "edit.hpp"

#include <fmt/format.h>

namespace assoc {
namespace {

constexpr std::size_t corpus_rounds = 1'000;
constexpr std::size_t most_doubts = 5;

} // namespace

void Campaign::investigate(const Trial &failed, const std::string &origin) {
  progress(fmt::format("shrinking a failure from {}", origin), 0);
  Finding finding{subject_.shrink(failed, scope_, false), origin};
  name_by_role(finding.trial.trace);
  scope_.waived.add(finding.trial.verdict.rule);
  ended_ = has_seen_enough(finding.trial.verdict.rule);
  findings.push_back(std::move(finding));
  // A fault may first show only now and then. Once its rule is known, that is no longer a puzzle.
  std::erase_if(doubts, [&](const Finding &doubt) {
    return doubt.trial.verdict.failed() &&
           !subject_.run(doubt.trial.trace, scope_, 1).verdict.outside_scope.empty();
  });
}

void Campaign::replay(std::span<const Trace> corpus) {
  for (const Trace &trace : corpus) {
    if (!trace.needs().without(subject_.capabilities()).empty()) {
      continue;
    }
    progress("corpus", &trace - corpus.data());
    for (bool again = true; again && !ended_;) {
      const Trial trial = subject_.run(trace, scope_, corpus_rounds);
      // A trace may show several faults, each of which hides the next.
      const RuleSet waived_before = scope_.waived;
      if (trial.verdict.failed()) {
        investigate(trial, trace.file);
      } else if (trial.verdict.kind == Verdict::Kind::pass) {
        tally.add(trial.verdict);
      } else if (trial.verdict.kind != Verdict::Kind::excused) {
        doubts.push_back({trial, trace.file});
      }
      again = scope_.waived != waived_before;
    }
  }
}

void Campaign::search(Sweep &sweep, const std::string &label) {
  const auto show = [&](std::uint64_t done) { progress(label, done); };
  while (doubts.size() < most_doubts && !ended_) {
    std::optional<Trial> suspect = sweep.until_failure(subject_, scope_, tally, show);
    if (!suspect) {
      return;
    }
    if (suspect->verdict.kind == Verdict::Kind::excused) {
      continue;
    }
    const std::string origin = fmt::format("{}, trace {}", label, sweep.next - 1);
    const Trial trial = subject_.run(suspect->trace, scope_, 4 * thorough_rounds);
    if (trial.verdict.failed()) {
      investigate(trial, origin);
    } else if (suspect->verdict.kind == Verdict::Kind::pass ||
               (suspect->verdict.stop == Stop::hang && !sweep.patient)) {
      sweep.patient = true; // The port, the checker or the machine is merely slow.
    } else {
      name_by_role(suspect->trace);
      doubts.push_back({std::move(*suspect), origin});
    }
  }
}

} // namespace assoc
