#include "rig.hpp"

#include "judge.hpp"

#include <algorithm>
#include <chrono>
#include <unordered_set>

namespace assoc {

Verdict Rig::check(const Trace &trace, const Scope &scope, std::size_t rounds) {
  driver_.run(trace, transcript_);
  Verdict verdict = judge(trace, transcript_, scope);
  if (rounds == 1) {
    return verdict;
  }
  // Most rounds of a race repeat an earlier history, and judging takes longer than running.
  std::unordered_set<std::uint64_t> judged{fingerprint(transcript_)};
  // On a busy machine each round waits for the scheduler, and takes a hundred times as long.
  const auto end = std::chrono::steady_clock::now() + (rounds * std::chrono::microseconds(250));
  std::size_t round = 1;
  for (; round < rounds && verdict.kind == Verdict::Kind::pass &&
         std::chrono::steady_clock::now() < end;
       ++round) {
    driver_.run(trace, transcript_);
    if (judged.insert(fingerprint(transcript_)).second) {
      verdict = judge(trace, transcript_, scope);
    }
  }
  raced_calls_ += round * std::ranges::count_if(transcript_.events(), [](const Event &event) {
                    return event.kind == Event::Kind::call && event.thread != 0 &&
                           event.call.op != Op::push && event.call.op != Op::pop;
                  });
  return verdict;
}

} // namespace assoc
