#include "dense_port.hpp"
#include "driver.hpp"
#include "generate.hpp"
#include "judge.hpp"
#include "parse.hpp"
#include "print.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace assoc::kit {
namespace {

TEST(OtherMachine, PassesTheCorpusAndGeneratedTraces) {
  const std::unique_ptr<Port> port = open_dense_port();
  const Scope scope(Level::safe, port->capabilities());
  std::vector<Trace> traces;
  for (const auto &entry : std::filesystem::directory_iterator(CORPUS)) {
    std::ifstream file(entry.path());
    traces.push_back(
        parse_trace(entry.path().string(), std::string(std::istreambuf_iterator(file), {})));
  }
  ASSERT_GT(traces.size(), 50U);
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    traces.push_back((seed % 10 == 0 ? generate_race : generate)(seed, scope.capabilities));
  }
  std::vector<Event> storage(1 << 18);
  Transcript transcript(storage);
  Driver driver(*port);
  for (const Trace &trace : traces) {
    // With no optimisation, the model would need more stack than a chain of that length is given.
    if (scope.capabilities.has_all(trace.needs()) && !trace.tags.has(Rule::MEMORY_3)) {
      driver.run(trace, transcript);
      ASSERT_EQ(judge(trace, transcript, scope).kind, Verdict::Kind::pass) << trace_text(trace);
    }
  }
}

} // namespace
} // namespace assoc::kit
