// The search over a trace's schedules. Each thread runs first once, an instruction at a time, to
// show where it can be preempted. Each of those places then costs one breakpoint and one run.
#include "in_process.hpp"

#include "instructions.hpp"
#include "judge.hpp"
#include "random.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace assoc::kit {
namespace {

using Mode = RaceControl::Mode;

constexpr std::uint32_t calls_of_a_short_thread = 12;

/// The C library keeps its own state safe, so a stop inside it is like one just before the call.
bool is_in_the_c_library(std::uintptr_t instruction) {
  static const std::vector<Module> library = [] {
    std::vector<Module> modules(128);
    modules.resize(list_modules(modules));
    std::erase_if(modules,
                  [](const Module &each) { return !is_the_systems({&each, 1}, each.start); });
    return modules;
  }();
  return std::ranges::any_of(library, [&](const Module &each) {
    return instruction >= each.start && instruction < each.end;
  });
}

/// The points worth trying, in order. A loop's passes are much alike. So are the many calls of a
/// long thread, but for code that few of them reach, such as a table's growth.
std::vector<StopPoint> select_points(const StopLog &log) {
  constexpr std::uint32_t most_passes = 12;
  const bool is_long = log.size > 0 && log.points[log.size - 1].call >= calls_of_a_short_thread;
  const std::size_t most_calls = is_long ? 2 : 5;
  std::vector<StopPoint> points(log.points.begin(), log.points.begin() + log.size);
  std::erase_if(points,
                [](const StopPoint &point) { return is_in_the_c_library(point.instruction); });
  std::map<std::pair<std::uintptr_t, std::uint32_t>, std::uint32_t>
      passes; // By instruction and call.
  // A second pass counts as other code, since it is rare for a call to take its lock again.
  std::map<std::pair<std::uintptr_t, bool>, std::set<std::uint32_t>> calls_reaching;
  for (StopPoint &point : points) {
    std::uint32_t &count = passes[{point.instruction, point.call}];
    point.passes = point.instruction == 0 ? point.passes : count;
    ++count;
    calls_reaching[{point.instruction, point.passes > 0}].insert(point.call);
  }
  std::erase_if(points, [&](const StopPoint &point) {
    const std::set<std::uint32_t> &calls = calls_reaching[{point.instruction, point.passes > 0}];
    const bool is_middle_pass =
        point.passes >= 2 && point.passes + 1 != passes[{point.instruction, point.call}];
    const bool is_middle_call =
        calls.size() > most_calls && point.call != *calls.begin() && point.call != *calls.rbegin();
    const bool is_common = is_long && 2 * calls.size() > log.points[log.size - 1].call;
    return point.instruction == 0
               ? point.passes > 8 || (point.call == 0 && point.passes == 0)
               : point.passes > most_passes || is_middle_pass || is_middle_call ||
                     (is_common && point.call != *calls.rbegin());
  });
  return points;
}

} // namespace

class InProcessRunner::ScheduleSearch {
public:
  ScheduleSearch(InProcessRunner &runner, const Trace &trace, const Scope &scope)
      : runner_(runner), trace_(trace), scope_(scope) {
    std::uint32_t first = 0;
    for (std::size_t index = 0; index < trace.commands.size(); index = trace.last_of(index) + 1) {
      if (trace.commands[index].op == Op::thread) {
        race_of_.push_back(first);
        racing_calls_ += trace.last_of(index) - index - 1;
      } else {
        first = static_cast<std::uint32_t>(race_of_.size());
      }
    }
  }

  Verdict run(const RaceEffort &effort) {
    const auto begin = [&](const RaceEffort &way) {
      runner_.counts->latest = way;
      in_copies_ = way.fresh && !runner_.port_has_threads_;
      points_.clear();
      return true;
    };
    const bool fresh = effort.fresh && !runner_.port_has_threads_;
    const bool warm = effort.warm || effort.fresh;
    const bool passes =
        (!fresh || (begin({.fresh = true}) && try_saved() && try_each())) &&
        (!warm || (begin({.warm = true}) && try_saved() && try_each(fresh && !effort.warm))) &&
        (effort.random == 0 || try_random(effort)) && (effort.free == 0 || try_free(effort)) &&
        (has_run_ || try_schedule({}));
    if (passes) {
      verdict_.exercised = exercised_;
      verdict_.overlapped = overlapped_;
    }
    return std::move(verdict_);
  }

private:
  [[nodiscard]] std::uint32_t threads() const { return std::uint32_t(race_of_.size()); }

  [[nodiscard]] std::vector<std::uint32_t> rivals_of(std::uint32_t thread) const {
    std::vector<std::uint32_t> rivals;
    for (std::uint32_t other = 0; other < threads(); ++other) {
      if (other != thread && race_of_[other] == race_of_[thread]) {
        rivals.push_back(other);
      }
    }
    return rivals;
  }

  /// False if the run does not pass.
  bool run_once(RaceControl control) {
    control.processor = runner_.processor;
    Transcript &transcript = runner_.transcript_;
    const auto drive = [&](Driver &driver) {
      driver.race_control() = std::move(control);
      driver.run(trace_, transcript);
    };
    if (in_copies_) {
      keep_to_processor(runner_.processor);
      ChildProcess::in_a_copy([&] {
        Driver driver(*runner_.port_, runner_.options_); // The copy has none of our threads.
        drive(driver);
        ChildProcess::leave();
      });
    } else {
      drive(runner_.driver());
    }
    has_run_ = true;
    // Most schedules repeat an earlier history, and judging takes longer than running.
    const auto [judged, is_new] = overlaps_.try_emplace(fingerprint(transcript.events()));
    if (is_new || transcript.stopped() != Stop::none) {
      verdict_ = judge(trace_, transcript, scope_);
      judged->second = verdict_.overlapped;
      overlapped_ = overlapped_ || verdict_.overlapped;
      exercised_.add(verdict_.exercised);
    }
    ++runner_.counts->schedules;
    runner_.counts->calls += racing_calls_;
    runner_.counts->overlapping += judged->second ? 1 : 0;
    return verdict_.kind == Verdict::Kind::pass;
  }

  bool find_points(std::uint32_t thread) {
    if (points_.contains(thread)) {
      return true;
    }
    static const SharedMemory<StopLog> log;
    log->size = 0;
    runner_.transcript_.schedule = {};
    runner_.transcript_.schedule.add({thread});
    // A port's first run may take paths that no later one does.
    const bool passes = (in_copies_ || has_warmed_ || run_once({.turns = {{thread}}})) &&
                        run_once({.turns = {{thread}},
                                  .log = &*log,
                                  .stops_at_instructions = can_stop_at_instructions()});
    has_warmed_ = has_warmed_ || !in_copies_;
    points_[thread] = select_points(*log);
    return passes;
  }

  bool try_schedule(const Schedule &schedule) {
    RaceControl control;
    for (const Turn &turn : schedule.turns()) {
      if (turn.thread < threads() && turn.stop != Turn::no_stop && !find_points(turn.thread)) {
        return false;
      }
      control.turns.push_back({turn.thread});
      if (points_.contains(turn.thread) && turn.stop < points_[turn.thread].size()) {
        control.turns.back().stop = points_[turn.thread][turn.stop];
      }
    }
    runner_.transcript_.schedule = schedule;
    return run_once(std::move(control));
  }

  bool try_saved() { return trace_.schedule.size == 0 || try_schedule(trace_.schedule); }

  [[nodiscard]] bool is_long(std::uint32_t thread) const {
    const std::vector<StopPoint> &points = points_.at(thread);
    return !points.empty() && points.back().call >= calls_of_a_short_thread;
  }

  /// A copy of the process costs as much as fifteen runs. So there a long thread is stopped only in
  /// code that it does not reach when it runs a second time.
  std::set<std::uintptr_t> left_to_the_warm_search(std::uint32_t thread) {
    if (!in_copies_ || !is_long(thread)) {
      return {};
    }
    const SharedMemory<StopLog> log;
    ChildProcess::in_a_copy([&] {
      Driver driver(*runner_.port_, runner_.options_);
      for (StopLog *its_log : {static_cast<StopLog *>(nullptr), &*log}) {
        driver.race_control() = {.turns = {{thread}},
                                 .log = its_log,
                                 .stops_at_instructions = can_stop_at_instructions(),
                                 .processor = runner_.processor};
        driver.run(trace_, runner_.transcript_);
      }
      ChildProcess::leave();
    });
    std::set<std::uintptr_t> reached;
    for (const StopPoint &point : std::span(log->points).first(log->size)) {
      reached.insert(point.instruction);
    }
    return reached;
  }

  bool try_each(bool only_long_threads = false) {
    for (std::uint32_t thread = 0; thread < threads(); ++thread) {
      if (!find_points(thread)) {
        return false;
      }
      if (only_long_threads && !is_long(thread)) {
        continue;
      }
      const std::set<std::uintptr_t> left = left_to_the_warm_search(thread);
      for (std::uint32_t stop = 0; stop < points_[thread].size(); ++stop) {
        for (const std::uint32_t rival : rivals_of(thread)) {
          if (!left.contains(points_[thread][stop].instruction) &&
              !try_schedule({{{{thread, stop}, {rival}}}, 2})) {
            return false;
          }
        }
      }
    }
    return true;
  }

  /// The driver's own push and pop seldom matter, so a stop there is drawn again.
  std::uint32_t any_stop(std::uint32_t thread, Random &random) const {
    const std::vector<StopPoint> &points = points_.at(thread);
    const auto is_at_an_edge = [&](std::uint32_t stop) {
      return !points.empty() && (points[stop].call == 0 || points[stop].call == points.back().call);
    };
    const std::uint32_t stop = random.below(points.size());
    return scope_.capabilities.has(Capability::pools) && is_at_an_edge(stop)
               ? random.below(points.size())
               : stop;
  }

  bool try_random(const RaceEffort &effort) {
    runner_.counts->latest = {.random = effort.random, .seed = effort.seed};
    if (std::exchange(in_copies_, false)) {
      points_.clear();
    }
    Random random(effort.seed);
    for (std::uint32_t round = 0; round < effort.random; ++round) {
      const std::uint32_t first = random.below(threads());
      std::vector<std::uint32_t> order = rivals_of(first);
      order.insert(order.begin(), first);
      std::swap(order.back(), order[1 % order.size() + random.below(order.size() - 1)]);
      Schedule schedule;
      for (const std::uint32_t thread :
           std::span(order).first(std::min<std::size_t>(order.size(), 3))) {
        if (!find_points(thread)) {
          return false;
        }
        schedule.add({thread, any_stop(thread, random)});
      }
      schedule.add({order.size() <= 2 ? first : order[random.below(2)]});
      runner_.transcript_.schedule = {};
      const bool by_timer = round % 2 == 1 && !can_stop_at_instructions();
      if (!(by_timer ? run_once({.mode = Mode::timer}) : try_schedule(schedule))) {
        return false;
      }
    }
    return true;
  }

  bool try_free(const RaceEffort &effort) {
    runner_.counts->latest = {.free = effort.free};
    runner_.transcript_.schedule = {};
    in_copies_ = false;
    for (std::uint32_t round = 0; round < effort.free; ++round) {
      if (!run_once({.mode = processor_count() > 1 ? Mode::free : Mode::timer})) {
        return false;
      }
    }
    return true;
  }

  InProcessRunner &runner_;
  const Trace &trace_;
  const Scope &scope_;
  std::vector<std::uint32_t> race_of_; // By thread: the first thread of its race.
  std::map<std::uint32_t, std::vector<StopPoint>> points_;
  std::unordered_map<std::uint64_t, bool> overlaps_; // By the fingerprint of each history so far.
  std::size_t racing_calls_ = 0;
  Verdict verdict_;
  RuleSet exercised_;
  bool overlapped_ = false;
  bool in_copies_ = false;
  bool has_run_ = false;
  bool has_warmed_ = false;
};

Verdict InProcessRunner::check_races(const Trace &trace, const Scope &scope,
                                     const RaceEffort &effort) {
  return ScheduleSearch(*this, trace, scope).run(effort);
}

} // namespace assoc::kit
