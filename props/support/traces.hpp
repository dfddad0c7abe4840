#pragma once

#include "catalogue.hpp"
#include "parse.hpp"
#include "rig.hpp"

#include <map>
#include <string_view>

namespace assoc::kit::test {

/// Runs a trace in this process, on a port that is kept for the next.
inline Verdict check_on(const std::string &port, const Trace &trace, Level level = Level::safe) {
  static const SharedTranscript transcript;
  static std::map<std::string, std::unique_ptr<Rig>> rigs;
  std::unique_ptr<Rig> &rig = rigs[port];
  if (!rig) {
    rig = std::make_unique<Rig>(find_port(port).open(), *transcript);
  }
  return rig->check(trace, Scope(level, rig->capabilities()));
}

inline Trace parse(std::string_view text) { return parse_trace("test", text); }

} // namespace assoc::kit::test
