#include "outcomes.hpp"

#include "driver.hpp"
#include "in_process.hpp"
#include "input_error.hpp"
#include "model_port.hpp"
#include "validate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

namespace assoc::kit {

void for_each_outcome(const Trace &trace,
                      const std::function<void(std::span<const Event>)> &visit) {
  constexpr std::size_t most_runs = 100'000;
  if (trace.has(Op::thread) || validate(trace) > limits::outcome_steps) {
    throw InputError(fmt::format("{}: error: legal results can be worked out only for a trace of "
                                 "at most {} commands, with no threads",
                                 trace.file, limits::outcome_steps));
  }
  // The choices of one run. Like an odometer, the next run advances the last that can move.
  struct Choice {
    std::size_t taken;
    std::size_t of;
  };
  std::vector<Choice> choices;
  std::size_t made = 0;
  ModelPort port;
  port.choose = [&](const std::vector<Id> &batch) {
    std::vector<Id> distinct = batch;
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    if (made == choices.size()) {
      choices.push_back({0, distinct.size()});
    }
    return std::ranges::find(batch, distinct[choices[made++].taken]) - batch.begin();
  };
  Driver driver(port);
  const SharedTranscript transcript(limits::outcome_steps *
                                    limits::outcome_steps); // Lists are long.
  std::unordered_set<std::uint64_t> seen;
  for (std::size_t runs = 0; runs < most_runs; ++runs) {
    made = 0;
    driver.run(trace, *transcript);
    if (seen.insert(fingerprint(transcript->events())).second) {
      visit(transcript->events());
    }
    while (!choices.empty() && ++choices.back().taken == choices.back().of) {
      choices.pop_back();
    }
    if (choices.empty()) {
      return;
    }
  }
  throw InputError(fmt::format("{}: error: the trace has more than {} orders of release",
                               trace.file, most_runs));
}

} // namespace assoc::kit
