// The commands that look for failures, and give a verdict for each rule.
#include "commands.hpp"

#include "each_port.hpp"
#include "enumerate.hpp"
#include "files.hpp"
#include "generate.hpp"
#include "input_error.hpp"
#include "progress.hpp"
#include "rule_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace assoc {
namespace {

constexpr std::size_t rounds_of_each_race = 200;

struct Run {
  const Options &options;
  Campaign &campaign;
  Capabilities capabilities;
  std::uint64_t seed;
  std::vector<Rule> must_find;

  [[nodiscard]] Sweep sweep(Trace (*generator)(std::uint64_t, Capabilities),
                            double default_seconds) const {
    Sweep sweep;
    sweep.trace_at = [=, this](std::uint64_t nth) {
      return generator(seed_of(seed, nth), capabilities);
    };
    sweep.end = options.traces.value_or(UINT64_MAX);
    if (options.seconds || !options.traces) {
      sweep.time_left = Seconds{options.seconds.value_or(default_seconds)};
    }
    return sweep;
  }

  void fuzz(double default_seconds) const {
    Sweep traces = sweep(generate, default_seconds);
    traces.jobs = options.jobs;
    const Sweep budget = traces;
    const std::string label = fmt::format("fuzzing with seed {}", seed);
    campaign.search(traces, label);
    // A slower machine gets through fewer traces, so look ten times as far before a known failure
    // counts as gone.
    for (int more = 0; more < 9 && std::ranges::any_of(
                                       must_find, [&](Rule rule) { return campaign.passes(rule); });
         ++more) {
      traces.time_left = budget.time_left;
      traces.end += std::min(budget.end, UINT64_MAX - traces.end);
      campaign.search(traces, label);
    }
  }

  void stress(double default_seconds) const {
    Sweep races = sweep(generate_race, default_seconds);
    races.jobs = std::max<std::size_t>(1, options.jobs / 2); // Each race wants two cores.
    races.rounds = rounds_of_each_race;
    if (capabilities.has(Capability::threads)) {
      campaign.search(races, fmt::format("races with seed {}", seed));
    }
  }
};

ExitStatus run_campaign(const Options &options, Reach reach, std::optional<std::uint64_t> seed,
                        const std::function<void(const Run &)> &search) {
  return report_on_each_port(
      options, reach == Reach::all, [&](const Target &target, Report &report) {
        Campaign campaign(target.subject,
                          reach == Reach::all ? target.scope : target.steered_scope());
        campaign.has_seen_enough = [&](Rule broken) {
          return options.fail_fast && !target.known.contains(broken);
        };
        const auto start = Clock::now();
        {
          Progress progress;
          campaign.progress = [&](std::string_view activity, std::uint64_t done) {
            progress.show(activity, done);
          };
          Run run{options, campaign, target.subject.capabilities(), seed.value_or(0), {}};
          for (const auto &[rule, reason] : target.known) {
            if (reach == Reach::all && !info(rule).needs.has(Capability::threads)) {
              run.must_find.push_back(rule);
            }
          }
          search(run);
        }
        report_rules(options, target, campaign, reach, report);
        const Tally &tally = campaign.tally;
        report.effort = fmt::format(
            "{} traces{}{}, {:.1f} s", tally.traces,
            tally.raced_calls == 0 ? "" : fmt::format(", {} racing calls", tally.raced_calls),
            seed ? fmt::format(", seed {}", *seed) : "", Seconds(Clock::now() - start).count());
        if (!options.write_known_failures.empty()) {
          write_file(options.write_known_failures,
                     known_failures_text(report, options.known_failures));
        }
      });
}

std::uint64_t fresh_seed(const Options &options) {
  return options.seed.value_or(std::random_device{}());
}

} // namespace

ExitStatus check(const Options &options) {
  std::error_code no_such_file;
  if (const std::string &path = options.write_known_failures;
      std::filesystem::exists(path) &&
      !std::filesystem::equivalent(path, options.known_failures, no_such_file)) {
    throw InputError(fmt::format("{}: error: this file exists; to update it and keep its reasons, "
                                 "also pass it to --known-failures",
                                 path));
  }
  return run_campaign(options, Reach::all, options.seed.value_or(1), [&](const Run &run) {
    if (!options.no_corpus) {
      run.campaign.replay(builtin_corpus());
    }
    run.fuzz(2);
    run.stress(2);
  });
}

ExitStatus fuzz(const Options &options) {
  return run_campaign(options, Reach::one_thread, fresh_seed(options),
                      [](const Run &run) { run.fuzz(10); });
}

ExitStatus stress(const Options &options) {
  return run_campaign(options, Reach::threads, fresh_seed(options),
                      [](const Run &run) { run.stress(10); });
}

ExitStatus explore(const Options &options) {
  return run_campaign(options, Reach::one_thread, std::nullopt, [&](const Run &run) {
    Enumeration enumeration(options.depth, run.capabilities);
    Sweep sweep;
    sweep.trace_at = [&](std::uint64_t nth) {
      return enumeration.trace_at((nth * options.shards) + options.shard);
    };
    sweep.end = (enumeration.size() + options.shards - 1 - options.shard) / options.shards;
    sweep.jobs = options.jobs;
    run.campaign.search(sweep,
                        fmt::format("exploring {} traces to depth {}", sweep.end, options.depth));
  });
}

} // namespace assoc
