#include "plan.hpp"

#include "families.hpp"
#include "generate.hpp"
#include "instructions.hpp"
#include "parse.hpp"
#include "validate.hpp"

#include <fmt/format.h>

namespace assoc::kit {
namespace {

/// Fills in the traces of a series.
Series of_texts(TraceTexts texts, Series series) {
  series.size = texts.size();
  series.trace_at = [texts = std::move(texts)](std::uint64_t nth) {
    return parse_trace("", texts[nth]);
  };
  return series;
}

/// Now and then, a trace of some size with random commands among its own.
Trace random_trace(std::uint64_t seed, Capabilities capabilities) {
  Random random(~seed);
  if (!random.one_in(150)) {
    return generate(seed, capabilities);
  }
  Trace plain = random_scale_trace(random, capabilities);
  Trace mixed = plain;
  insert_commands(mixed, random.below(mixed.commands.size() + 1), random, capabilities);
  return validate(mixed) < 5'000 ? mixed : plain;
}

} // namespace

Series stored_series(std::string name, std::vector<Trace> traces, Capabilities capabilities,
                     const RaceEffort &effort) {
  std::erase_if(traces, [&](const Trace &trace) {
    const bool is_too_deep =
        trace.tags.has(Rule::MEMORY_3) && !capabilities.has(Capability::library);
    return is_too_deep || !capabilities.has_all(trace.needs());
  });
  const std::size_t size = traces.size();
  return {.name = std::move(name),
          .trace_at = [traces = std::move(traces)](std::uint64_t nth) { return traces[nth]; },
          .size = size,
          .effort = effort};
}

Series random_series(std::uint64_t seed, Capabilities capabilities) {
  const bool is_library = capabilities.has(Capability::library);
  return {
      .name = fmt::format("fuzzing with seed {}", seed),
      .trace_at = [=](std::uint64_t nth) { return random_trace(seed_of(seed, nth), capabilities); },
      .size = is_library ? 120'000U : 6'000U,
      .batch = is_library ? 10'000U : 500U};
}

std::vector<Series> systematic_series(Capabilities capabilities) {
  const bool is_library = capabilities.has(Capability::library);
  const Seconds most{is_library ? 1.5 : 15};
  return {
      of_texts(value_traces(capabilities), {.name = "odd keys and policies", .batch = 500}),
      of_texts(scale_traces(capabilities),
               {.name = "growing sizes", .batch = 100, .events = 1 << 19}),
      of_texts(large_traces(capabilities), {.name = "large sizes",
                                            .events = 2'000'000,
                                            .most_for_a_batch = most,
                                            .has_long_pauses = true}),
      of_texts(leak_traces(capabilities),
               {.name = "the search for leaks", .events = 2'500'000, .most_for_a_batch = most})};
}

std::vector<Series> systematic_race_series(Capabilities capabilities) {
  // Where threads stop only at callbacks, timer signals must do the rest.
  const std::uint32_t random = can_stop_at_instructions() ? 0 : 200;
  return {of_texts(race_pair_traces(capabilities), {.name = "pairs of racing calls",
                                                    .batch = 8,
                                                    .effort = {.warm = true, .random = random}}),
          of_texts(race_lifetime_traces(capabilities),
                   {.name = "races with two preemptions", .batch = 4, .effort = {.random = 1'500}}),
          of_texts(race_growth_traces(capabilities),
                   {.name = "races with growth", .effort = {.fresh = true, .random = random}})};
}

Series random_race_series(std::uint64_t seed, Capabilities capabilities) {
  return {.name = fmt::format("races with seed {}", seed),
          .trace_at =
              [=](std::uint64_t nth) { return generate_race(seed_of(seed, nth), capabilities); },
          .size = capabilities.has(Capability::threads) ? 40U : 0U,
          .batch = 8,
          .effort = {.warm = true, .random = 150, .seed = seed}};
}

Series free_race_series(std::uint64_t seed, Capabilities capabilities) {
  Series series = random_race_series(~seed, capabilities);
  series.name = fmt::format("free-running races with seed {}", seed);
  series.size *= 2;
  series.effort = {.free = 100};
  return series;
}

} // namespace assoc::kit
