#include "judge.hpp"

#include "replay.hpp"

#include <algorithm>

namespace assoc::kit {
namespace {

using Kind = Verdict::Kind;

Verdict replay_and_blame(Run run) {
  Verdict verdict = replay(run);
  if (verdict.kind == Kind::broken_rule && !run.keeps_uses) {
    run.keeps_uses = true;
    return replay(run);
  }
  return verdict;
}

/// Allows for the two ways in which a get may differ from objc4's and still be followed.
Verdict judge_run(Run run) {
  const bool has_pools = run.scope.capabilities.has(Capability::pools);
  Verdict strict = replay_and_blame(run);
  if (!has_pools && strict.kind == Kind::wrong_expectation && strict.exercised.has(Rule::GET_3)) {
    strict.kind = Kind::excused;
    strict.rule = Rule::GET_3;
  }
  if (!has_pools || !strict.left_the_model() || !strict.exercised.has(Rule::GET_4)) {
    return strict;
  }
  run.any_get_may_autorelease = true;
  Verdict lenient = replay_and_blame(run);
  if (lenient.left_the_model() && lenient.position <= strict.position) {
    return strict;
  }
  // The port autoreleases on a get that should lend.
  if (!run.scope.waived.has(Rule::GET_4)) {
    strict.rule = strict.kind == Kind::broken_rule ? Rule::GET_4 : strict.rule;
    return strict;
  }
  if (lenient.kind == Kind::wrong_expectation && lenient.position >= strict.position) {
    lenient.kind = Kind::excused;
    lenient.rule = Rule::GET_4;
  }
  return lenient;
}

/// Adds the verdict on a later run, which starts at `offset`. The first failure stands.
void append(Verdict &all, Verdict later, std::size_t offset) {
  later.position += offset;
  later.exercised.add(all.exercised);
  later.overlapped = later.overlapped || all.overlapped;
  later.uses.insert(later.uses.begin(), all.uses.begin(), all.uses.end());
  std::ranges::transform(all.peaks, later.peaks, later.peaks.begin(),
                         [](auto left, auto right) { return std::max(left, right); });
  if (later.kind == Kind::pass || (all.failed() && !later.left_the_model())) {
    later.kind = all.kind;
    later.position = all.position;
  }
  all = std::move(later);
}

} // namespace

Verdict judge(const Trace &trace, const Transcript &transcript, const Scope &scope,
              bool keeps_uses) {
  const std::span<const Event> events = transcript.events();
  const Stop stop = transcript.stopped();
  if (stop == Stop::out_of_room || stop == Stop::past_limit) {
    return {.kind = Kind::unfinished, .stop = stop, .position = events.size()};
  }
  if (!trace.has(Op::reset)) {
    return judge_run({trace, events, stop, scope, false, keeps_uses});
  }
  Verdict verdict;
  std::size_t start = 0;
  do {
    std::size_t end = std::min(start + 1, events.size());
    while (end < events.size() && !events[end].is_call(Op::reset)) {
      ++end;
    }
    append(verdict,
           judge_run({trace, events.subspan(start, end - start),
                      end == events.size() ? stop : Stop::none, scope, false, keeps_uses}),
           start);
    start = end;
    ++verdict.peaks[std::size_t(model::Quantity::traces)];
  } while (start < events.size() && !verdict.left_the_model());
  // What a waived rule did to the port may outlast a reset.
  if (verdict.kind == Kind::broken_rule) {
    verdict.exercised.shared_with(scope.excusing()).for_each([&](Rule rule) {
      verdict.kind = Kind::excused;
      verdict.rule = rule;
    });
  }
  return verdict;
}

} // namespace assoc::kit
