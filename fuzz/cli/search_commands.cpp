// The commands that look for failures, and give a verdict for each rule.
#include "commands.hpp"

#include "each_port.hpp"
#include "enumerate.hpp"
#include "input_error.hpp"
#include "input_files.hpp"
#include "output_files.hpp"
#include "plan.hpp"
#include "progress.hpp"
#include "random.hpp"
#include "rule_report.hpp"
#include "surroundings.hpp"
#include "trace_row.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace assoc::kit {
namespace {

constexpr Seconds time_to_fuzz{10};

struct Search {
  const PortSetup &setup;
  Campaign &campaign;
  std::span<const Trace> users_traces;
  Report &report;
  const Options &options = setup.options;
  Capabilities capabilities = setup.scope.capabilities;

  /// The options can only shorten it.
  void run(Series series) const {
    series.size = std::min(series.size, options.traces.value_or(UINT64_MAX));
    series.time = options.seconds ? Seconds{*options.seconds} : series.time;
    // A race that runs freely wants two processors.
    series.jobs =
        series.effort.free > 0 ? std::max<std::size_t>(1, options.jobs / 2) : options.jobs;
    campaign.search(series);
  }

  /// The options say how long it is, if they say anything.
  void run_random(Series series, std::optional<Seconds> time = {}) const {
    if (series.size > 0 && (options.seconds || options.traces || time)) {
      series.size = UINT64_MAX;
      series.time = options.traces ? Seconds::max() : time.value_or(Seconds::max());
    }
    run(std::move(series));
  }

  void run_users_traces() const {
    for (const Trace &trace : users_traces) {
      campaign.progress("replaying", &trace - users_traces.data());
      report.rows.push_back(row_for_trace(setup, campaign, trace));
      if (report.rows.back().status == RowStatus::fail && !campaign.has_ended()) {
        campaign.search(stored_series(trace.file, {trace}, capabilities, RaceEffort::thorough()));
      }
    }
  }

  void run_corpus() const {
    if (!options.no_corpus) {
      Series corpus = stored_series("the corpus", builtin_corpus(), capabilities,
                                    {.warm = true, .random = 100});
      corpus.jobs = options.jobs;
      campaign.search(corpus);
      campaign.search_up_to_the_known(corpus);
    }
  }

  void run_systematic() const {
    for (const auto &all :
         {systematic_series(capabilities), systematic_race_series(capabilities)}) {
      std::ranges::for_each(all, [&](const Series &each) { run(each); });
    }
  }

  void run_random_races(std::uint64_t seed) const {
    run_random(random_race_series(seed, capabilities));
    run(free_race_series(seed, capabilities));
  }

  /// A fault that comes and goes has no end of witnesses, and needs only one.
  [[nodiscard]] std::size_t sure_witnesses() const {
    std::size_t count = 0;
    for (const Finding &finding : campaign.findings) {
      count += std::ranges::count(finding.witnesses, false, &Witness::varies);
    }
    return count;
  }

  void run_everything(std::uint64_t seed) const {
    run_corpus();
    run_random(random_series(seed, capabilities));
    const std::size_t steered_by = sure_witnesses();
    run_systematic();
    run_random_races(seed);
    if (!options.write_known_failures.empty()) {
      search_further(seed, steered_by);
    }
  }

  /// A list must hold on seeds that nobody has tried, so this goes on until several add nothing.
  /// Each new trigger changes how the fixed traces are steered, so those are then run again.
  void search_further(std::uint64_t seed, std::size_t steered_by) const {
    constexpr int quiet_seeds = 4;
    constexpr int most_seeds = 24;
    for (int tried = 0, quiet = 0;
         !campaign.findings.empty() && quiet < quiet_seeds && tried < most_seeds; ++tried) {
      const std::size_t witnesses = sure_witnesses();
      const std::uint64_t next_seed = seed_of(seed, tried) >> 32;
      run_random(random_series(next_seed, capabilities));
      run_random_races(next_seed);
      if (quiet == quiet_seeds - 1) {
        run_corpus();
        if (std::exchange(steered_by, sure_witnesses()) != sure_witnesses()) {
          run_systematic();
        }
      }
      quiet = sure_witnesses() == witnesses ? quiet + 1 : 0;
    }
  }
};

ExitStatus run_campaign(const Options &options, Reach reach, std::optional<std::uint64_t> seed,
                        const std::function<void(const Search &)> &search) {
  return report_on_each_port(options, [&](const PortSetup &setup, std::span<const Trace> traces,
                                          Report &report) {
    Campaign campaign(setup.runner, setup.scope, setup.known.findings);
    FindingLog log(setup);
    try {
      Progress progress;
      campaign.progress = [&](std::string_view activity, std::uint64_t done) {
        progress.show(activity, done);
      };
      campaign.on_witness = [&](const Finding &finding, Witness &witness, const Trial &trial,
                                const std::string &origin) {
        progress.erase();
        log.add(finding, witness, trial, origin);
        return !options.fail_fast || finding.is_known();
      };
      search({setup, campaign, traces, report});
    } catch (const Interrupted &interruption) {
      report.cut_short(interruption.what());
    }
    report_rules(setup, campaign, log, reach, report);
    report.effort = effort_in(campaign.tally);
    report.effort.seed = seed;
    if (!options.write_known_failures.empty()) {
      try {
        write_file(
            options.write_known_failures,
            updated_known_failures(setup.known, campaign.findings, setup.scope.capabilities));
      } catch (const InputError &error) { // The report is still worth having.
        report.rows.push_back(
            {.name = "known failures", .status = RowStatus::inconclusive, .note = error.what()});
      }
    }
  });
}

std::uint64_t fresh_seed(const Options &options) {
  return options.seed.value_or(std::random_device{}());
}

} // namespace

ExitStatus check(const Options &options) {
  const std::uint64_t seed = options.seed.value_or(1);
  return run_campaign(options, Reach::all, seed, [&](const Search &search) {
    if (options.seconds || options.traces) {
      search.report.notes.emplace_back(
          "--seconds and --traces also limit the searches of sizes, leaks and races");
    }
    search.campaign.replay_known();
    search.run_users_traces();
    search.run_everything(seed);
  });
}

ExitStatus fuzz(const Options &options) {
  const std::uint64_t seed = fresh_seed(options);
  return run_campaign(options, Reach::one_thread, seed, [&](const Search &search) {
    search.run_random(random_series(seed, search.capabilities), time_to_fuzz);
  });
}

ExitStatus stress(const Options &options) {
  const std::uint64_t seed = fresh_seed(options);
  Options halved = options; // Half of the time goes to each way of racing.
  halved.seconds = options.seconds ? std::optional(*options.seconds / 2) : std::nullopt;
  return run_campaign(halved, Reach::threads, seed, [&](const Search &search) {
    search.run_random(random_race_series(seed, search.capabilities), time_to_fuzz / 2);
    search.run_random(free_race_series(seed, search.capabilities), time_to_fuzz / 2);
  });
}

ExitStatus explore(const Options &options) {
  return run_campaign(options, Reach::one_thread, std::nullopt, [&](const Search &search) {
    const Enumeration enumeration(options.depth, search.capabilities);
    const std::uint64_t size =
        (enumeration.size() + options.shards - 1 - options.shard) / options.shards;
    search.run({.name = fmt::format("exploring {} traces to depth {}", size, options.depth),
                .trace_at =
                    [&](std::uint64_t nth) {
                      return enumeration.trace_at((nth * options.shards) + options.shard);
                    },
                .size = size,
                .batch = search.capabilities.has(Capability::library) ? 20'000U : 2'000U});
  });
}

} // namespace assoc::kit
