// Arguments that Google Benchmark does not know are the numbers of owners to time.
#include "suites.hpp"

#include <benchmark/benchmark.h>

#include <string>

int main(int argc, char **argv) {
  benchmark::Initialize(&argc, argv);
  std::vector<std::size_t> owner_counts;
  for (int index = 1; index < argc; ++index) {
    owner_counts.push_back(std::stoul(argv[index]));
  }
  if (owner_counts.empty()) {
    owner_counts = {10, 1'000, 30'000, 1'000'000, 10'000'000};
  }
  bench::add_memory();
  bench::add_checker();
  bench::add_objects();
  bench::add_worst_cases();
  bench::add_cycles(owner_counts);
  bench::add_operations(owner_counts);
  benchmark::RunSpecifiedBenchmarks();
  bench::finish_operations();
}
