// The checker's own speed, against the least that the same work could cost.
#include "suites.hpp"

#include "catalogue.hpp"
#include "generate.hpp"
#include "isolated.hpp"
#include "judge.hpp"
#include "parse.hpp"
#include "perform.hpp"
#include "subprocess.hpp"
#include "validate.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>

namespace bench {
namespace {

using namespace assoc::kit;
namespace model = assoc::model;

constexpr std::uint64_t seeds = 2048;

/// Makes a transcript's calls on the model, hooks included, with no driver and no checker.
class BareModel final : model::Program {
public:
  explicit BareModel(std::span<const Event> events) : events_(events) { calls(); }

private:
  void calls() {
    for (; next_ < events_.size(); ++next_) {
      if (const Event &event = events_[next_]; event.kind == Event::Kind::call) {
        ++next_;
        std::vector<model::Key> listed;
        perform(model_, event.call, listed);
        skip_to(Event::Kind::reply);
      } else if (event.is_from_port()) {
        return;
      }
    }
  }
  void skip_to(Event::Kind kind) {
    while (events_[next_].kind != kind) {
      ++next_;
    }
  }
  void hook(Event::Kind kind, Id id) {
    if (events_[next_].kind == kind && events_[next_].call.object == id) {
      ++next_;
      calls();
    }
  }
  void dying(Id id) override { hook(Event::Kind::dying, id); }
  void destruct(Id id) override { hook(Event::Kind::destruct, id); }
  void notice(Id id) override { hook(Event::Kind::notice, id); }
  void freed(Id /*id*/) override { ++next_; }
  Id copy(Id id) override {
    hook(Event::Kind::copy, id);
    return static_cast<Id>(events_[next_++].number);
  }

  std::span<const Event> events_;
  std::size_t next_ = 0;
  model::Model model_{*this};
};

void bare_model(benchmark::State &state) {
  const SharedTranscript transcript;
  InProcessRunner runner(find_port("model").open(), *transcript);
  std::vector<std::vector<Event>> scripts;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    runner.driver().run(generate(seed, find_port("dense").open()->capabilities()), *transcript);
    scripts.emplace_back(transcript->events().begin(), transcript->events().end());
  }
  while (state.KeepRunningBatch(seeds)) {
    std::ranges::for_each(scripts, [](const auto &script) { const BareModel run(script); });
  }
}

void whole_loop(benchmark::State &state) {
  const SharedTranscript transcript;
  InProcessRunner runner(find_port("dense").open(), *transcript);
  const Scope scope(Level::safe, runner.capabilities());
  while (state.KeepRunningBatch(seeds)) {
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
      benchmark::DoNotOptimize(runner.check(generate(seed, scope.capabilities), scope));
    }
  }
}

void ping_pong(benchmark::State &state) {
  const auto channel = start_subprocess("exec cat");
  std::array<char, 64> buffer{};
  while (state.KeepRunning()) {
    channel->send("get 1 268435464\n");
    channel->receive(buffer);
  }
}

/// One iteration is one line that the port waits for.
void through_a_pipe(benchmark::State &state) {
  const SharedTranscript transcript;
  InProcessRunner runner(command_port(ASSOC_LINE_SERVER).open(), *transcript);
  const Scope scope(Level::safe, runner.capabilities());
  std::ptrdiff_t round_trips = 1;
  for (std::uint64_t seed = 0; state.KeepRunningBatch(round_trips); ++seed) {
    runner.check(generate(seed, scope.capabilities), scope);
    round_trips = std::ranges::count_if(transcript->events(), [](const Event &event) {
      return event.kind == Event::Kind::call ||
             (event.is_callback() && event.kind != Event::Kind::freed &&
              event.kind != Event::Kind::listed);
    });
  }
}

void replay(benchmark::State &state) {
  std::string text = "new hub\n";
  for (std::int64_t object = 0; object < state.range(0) / 4; ++object) {
    text += fmt::format(
        "new o{0}\nset hub k{0} o{0} retain-nonatomic\nset o{0} k hub assign\nrelease o{0}\n",
        object);
  }
  while (state.KeepRunning()) {
    const Trace trace = parse_trace("large", text);
    const SharedTranscript transcript(2 * events_for(validate(trace)));
    InProcessRunner runner(find_port("dense").open(), *transcript);
    benchmark::DoNotOptimize(runner.check(trace, Scope(Level::safe, runner.capabilities())));
  }
}

} // namespace

void add_checker() {
  for (const auto &[name, function] : {std::pair{"checker/what:bare_model", &bare_model},
                                       {"checker/what:whole_loop", &whole_loop},
                                       {"checker/what:ping_pong", &ping_pong},
                                       {"checker/what:through_a_pipe", &through_a_pipe}}) {
    benchmark::RegisterBenchmark(name, function)->UseRealTime()->MinTime(0.5);
  }
  benchmark::RegisterBenchmark("replay", replay)
      ->ArgName("commands")
      ->RangeMultiplier(10)
      ->Range(10'000, 1'000'000)
      ->MinTime(0.5);
}

} // namespace bench
