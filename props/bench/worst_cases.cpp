// Inputs that are hard on hash tables.
#include "suites.hpp"

#include "contenders.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <random>

namespace bench {
namespace {

constexpr std::size_t crowd = 10'000;

template <class T> T *made_up(std::uintptr_t address) { return reinterpret_cast<T *>(address); }

void time_gets(benchmark::State &state, CApi &store, const std::vector<Object *> &owners) {
  std::minstd_rand random(1);
  std::vector<Object *> steps(1 << 15);
  std::ranges::generate(steps, [&] { return owners[random() % owners.size()]; });
  const KeySlot *key = key_at(0);
  while (state.KeepRunningBatch(static_cast<benchmark::IterationCount>(steps.size()))) {
    for (Object *owner : steps) {
      benchmark::DoNotOptimize(store.get(owner, key));
    }
  }
}

std::vector<Object *> fill(CApi &store, std::uintptr_t stride, std::size_t keys, Object &value) {
  std::vector<Object *> owners;
  for (std::size_t index = 0; index < crowd; ++index) {
    owners.push_back(made_up<Object>(0x10000000 + (index * stride)));
    for (std::size_t key = 0; key < keys; ++key) {
      store.set(owners.back(), key_at(key), &value, ASSOC_RETAIN_NONATOMIC);
    }
  }
  return owners;
}

void stride(benchmark::State &state) {
  Object value;
  CApi store(host_callbacks(false));
  time_gets(state, store, fill(store, state.range(0), 1, value));
}

/// Gets, after so many pairs of set and set-nil on keys never used before.
void churn(benchmark::State &state) {
  Object value;
  CApi store(host_callbacks(false));
  const std::vector<Object *> owners = fill(store, 48, state.range(1), value);
  for (std::size_t pair = 0; pair < static_cast<std::size_t>(state.range(0)); ++pair) {
    for (Object *given : {&value, static_cast<Object *>(nullptr)}) {
      store.set(owners[pair % 100], made_up<KeySlot>(8 * pair), given, ASSOC_RETAIN_NONATOMIC);
    }
  }
  time_gets(state, store, {owners.begin(), owners.begin() + 100});
}

/// Gives a million owners an entry each, and then deallocates them all.
template <class Contender> void fill_and_drain(benchmark::State &state) {
  using Clock = std::chrono::steady_clock;
  std::vector<std::unique_ptr<Object>> owners(1'000'000);
  std::ranges::generate(owners, std::make_unique<Object>);
  Object value;
  const KeySlot *key = key_at(0);
  const bool time_each = state.range(0) != 0;
  // The least of several runs' longest, since any one may include a stall of the machine.
  auto least_longest = Clock::duration::max();
  while (state.KeepRunningBatch(static_cast<benchmark::IterationCount>(owners.size()))) {
    const auto store = std::make_unique<Contender>(host_callbacks(false));
    Clock::duration longest{};
    for (const auto &owner : owners) {
      const auto start = time_each ? Clock::now() : Clock::time_point{};
      store->set(owner.get(), key, &value, ASSOC_RETAIN_NONATOMIC);
      longest = time_each ? std::max(longest, Clock::now() - start) : longest;
    }
    std::ranges::for_each(owners, [&](const auto &owner) { store->dealloc(owner.get()); });
    least_longest = std::min(least_longest, longest);
  }
  state.counters["longest_us"] = std::chrono::duration<double, std::micro>(least_longest).count();
}

} // namespace

void add_worst_cases() {
  benchmark::RegisterBenchmark("stride", stride)
      ->ArgName("bytes")
      ->Arg(48)
      ->RangeMultiplier(2)
      ->Range(8, std::int64_t{1} << 48)
      ->Repetitions(repetitions);
  benchmark::RegisterBenchmark("churn", churn)
      ->ArgNames({"pairs", "keys"})
      ->ArgsProduct({{0, 1'000'000}, {1, 4, 48}});
  for_each_contender([]<class Contender>(const char *name, std::type_identity<Contender>) {
    benchmark::RegisterBenchmark(fmt::format("fill/who:{}", name).c_str(),
                                 fill_and_drain<Contender>)
        ->ArgName("each")
        ->Arg(0)
        ->Arg(1)
        ->Iterations(3'000'000);
  });
}

} // namespace bench
