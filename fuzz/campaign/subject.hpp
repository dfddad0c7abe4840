#pragma once

#include "catalogue.hpp"
#include "sandbox.hpp"
#include "trace.hpp"
#include "transcript.hpp"
#include "verdict.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace assoc {

/// One run of a trace, with all that is needed to explain it.
struct Trial {
  Trace trace;
  Verdict verdict;
  std::vector<Event> events;
  std::string detail; // Why the run ended early, if it did.
  std::string output; // The last of what the port wrote.
};

/// Judges what a child process left behind.
Trial conclude(Trace trace, Transcript &transcript, const Sandbox::Ending &ending,
               const Scope &scope);

/// The port under test. Each trial has a fresh process, so none is blamed for an earlier one.
class Subject {
public:
  Subject(PortSource source, Seconds patience);

  [[nodiscard]] const PortSource &source() const { return source_; }
  [[nodiscard]] Seconds patience() const { return patience_; }
  /// For a first try, where a hang would be confirmed before it counts.
  [[nodiscard]] Seconds short_patience() const { return patience_ / 25; }
  /// How the port failed to start, if it did. It then has no capabilities.
  [[nodiscard]] const Sandbox::Ending &start() const { return start_; }
  [[nodiscard]] Capabilities capabilities() const { return capabilities_; }

  /// A trace with threads runs up to `rounds` times, until it fails.
  [[nodiscard]] Trial run(const Trace &trace, const Scope &scope, std::size_t rounds) const;

  /// Shrinks a failed trial: to the same fault or, if any will do, to the simplest. The rule that a
  /// long trace is blamed for is a guess, and the shrunk trace knows better.
  [[nodiscard]] Trial shrink(const Trial &failed, const Scope &scope, bool same_fault) const;

private:
  [[nodiscard]] Trial run(const Trace &trace, const Scope &scope, std::size_t rounds,
                          Seconds patience) const;

  PortSource source_;
  Seconds patience_;
  Sandbox::Ending start_;
  Capabilities capabilities_;
};

/// Rounds for a trace with threads: enough to stop each call at each instruction several times.
inline constexpr std::size_t thorough_rounds = 10'000;

} // namespace assoc
