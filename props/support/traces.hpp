#pragma once

#include "catalogue.hpp"
#include "in_process.hpp"
#include "parse.hpp"
#include "surroundings.hpp"

#include <map>
#include <string_view>

namespace assoc::kit::test {

/// Runs a trace in this process, on a port that is kept for the next.
inline Verdict check_on(const std::string &port, const Trace &trace, Level level = Level::safe) {
  [[maybe_unused]] static const bool has_a_deep_stack = (settle_surroundings(), true);
  static const SharedTranscript transcript(1 << 18);
  static std::map<std::string, std::unique_ptr<InProcessRunner>> runners;
  std::unique_ptr<InProcessRunner> &runner = runners[port];
  if (!runner) {
    runner = std::make_unique<InProcessRunner>(find_port(port).open(), *transcript);
  }
  return runner->check(trace, Scope(level, runner->capabilities()));
}

inline Trace parse(std::string_view text) { return parse_trace("test", text); }

} // namespace assoc::kit::test
