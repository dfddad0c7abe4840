// One store that is filled and drained again and again, as by a program that works in batches.
#include "suites.hpp"

#include "contenders.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>

namespace bench {
namespace {

/// Reports the fastest of several timings, for each owner. The first cycles, which fault pages in,
/// are among them.
template <class Contender> void cycle(benchmark::State &state) {
  using Clock = std::chrono::steady_clock;
  std::vector<std::unique_ptr<Object>> owners(state.range(0));
  std::ranges::generate(owners, std::make_unique<Object>);
  std::vector<const KeySlot *> keys(state.range(1));
  std::ranges::generate(keys, [index = 0]() mutable { return key_at(index++); });
  Object value;
  const auto store = std::make_unique<Contender>(host_callbacks(false));
  const std::size_t cycles = 1 + (20'000 / owners.size());
  auto fastest = Clock::duration::max();
  while (state.KeepRunning()) {
    const auto start = Clock::now();
    for (std::size_t done = 0; done < cycles; ++done) {
      for (const auto &owner : owners) {
        for (const KeySlot *key : keys) {
          store->set(owner.get(), key, &value, ASSOC_RETAIN_NONATOMIC);
        }
      }
      std::ranges::for_each(owners, [&](const auto &owner) { store->dealloc(owner.get()); });
    }
    fastest = std::min(fastest, Clock::now() - start);
  }
  state.counters["ns"] = std::chrono::duration<double, std::nano>(fastest).count() /
                         static_cast<double>(cycles * owners.size());
}

} // namespace

void add_cycles(const std::vector<std::size_t> &owner_counts) {
  for (const std::size_t owners : owner_counts) {
    for (long keys = 1; keys <= 13 && owners <= 1'000'000; ++keys) {
      for_each_contender([&]<class Contender>(const char *name, std::type_identity<Contender>) {
        benchmark::RegisterBenchmark(fmt::format("cycle/who:{}", name).c_str(), cycle<Contender>)
            ->ArgNames({"owners", "keys"})
            ->Args({long(owners), keys})
            ->Iterations(repetitions);
      });
    }
  }
}

} // namespace bench
