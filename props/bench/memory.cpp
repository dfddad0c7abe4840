// Resident bytes for each owner, averaged over a doubling, and how much comes back.
#include "suites.hpp"

#include "contenders.hpp"
#include "shared_memory.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include <sys/wait.h>
#include <unistd.h>

namespace bench {
namespace {

struct Figures {
  double bytes;
  double returned;
};

double resident_bytes() {
  std::ifstream rollup("/proc/self/smaps_rollup");
  std::string word;
  double kibibytes = 0;
  while (rollup >> word && word != "Anonymous:") {
  }
  rollup >> kibibytes;
  return kibibytes * 1024;
}

template <class Contender> Figures measure(std::size_t least_owners, std::size_t keys) {
  constexpr std::size_t samples = 16;
  std::vector<std::unique_ptr<Object>> owners(2 * least_owners);
  std::ranges::generate(owners, std::make_unique<Object>);
  Object value;
  const double before = resident_bytes();
  const auto contender = std::make_unique<Contender>(host_callbacks(false));
  double sum = 0;
  std::size_t filled = 0;
  for (std::size_t sample = 1; sample <= samples; ++sample) {
    for (; filled < least_owners + (least_owners * sample / samples); ++filled) {
      for (std::size_t key = 0; key < keys; ++key) {
        contender->set(owners[filled].get(), key_at(key), &value, ASSOC_RETAIN_NONATOMIC);
      }
    }
    sum += (resident_bytes() - before) / static_cast<double>(filled);
  }
  const double peak = resident_bytes() - before;
  std::ranges::for_each(owners, [&](const auto &owner) { contender->dealloc(owner.get()); });
  return {sum / samples, 1 - ((resident_bytes() - before) / std::max(peak, 1.0))};
}

/// In a child, whose heap no earlier measurement has left holes in.
template <class Contender> void measure_apart(benchmark::State &state) {
  const assoc::kit::SharedMemory<Figures> figures;
  while (state.KeepRunning()) {
    const pid_t child = fork();
    if (child == 0) {
      *figures = measure<Contender>(state.range(0), state.range(1));
      _exit(0);
    }
    waitpid(child, nullptr, 0);
  }
  state.counters["bytes"] = figures->bytes;
  state.counters["returned"] = figures->returned;
}

} // namespace

void add_memory() {
  for_each_contender([]<class Contender>(const char *name, std::type_identity<Contender>) {
    benchmark::RegisterBenchmark(fmt::format("memory/who:{}", name).c_str(),
                                 measure_apart<Contender>)
        ->ArgNames({"owners", "keys"})
        ->ArgsProduct({{70'000, 700'000}, {1, 4}})
        ->Iterations(1);
  });
}

} // namespace bench
