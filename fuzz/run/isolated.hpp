#pragma once

#include "catalogue.hpp"
#include "child_process.hpp"
#include "in_process.hpp"

#include <cstddef>
#include <memory>
#include <string>

namespace assoc::kit {

/// One run of a trace, with all that is needed to explain it.
struct Trial {
  Trace trace;
  Verdict verdict;
  std::shared_ptr<const SharedTranscript> transcript;
  ChildProcess::Ending ending{};
  RaceCounts races{};
  std::uint32_t layout = 0;

  [[nodiscard]] std::span<const Event> events() const { return (*transcript)->events(); }
  /// Why the run ended early, if it did.
  [[nodiscard]] std::string_view detail() const { return (*transcript)->detail(); }
};

inline bool breaks_a_rule(const Trial &trial) {
  return trial.verdict.kind == Verdict::Kind::broken_rule;
}

/// The port's fault, if a child's ending shows one.
std::optional<PortFault> fault_in(const ChildProcess::Ending &ending);

/// Judges what a child process left behind.
Trial conclude(Trace trace, std::shared_ptr<const SharedTranscript> transcript,
               ChildProcess::Ending ending, const Scope &scope);

/// Enough room for most traces of so many steps.
std::size_t events_for(std::size_t steps);

struct Attempt {
  RaceEffort effort = RaceEffort::thorough();
  /// Any but 0 moves the port's memory and the named keys, to show what depends on addresses.
  std::uint32_t layout = 0;
  /// Gives up on a silent port sooner, where a hang would be confirmed before it counts.
  bool is_quick = false;
};

/// The port under test. Each trial has a fresh process, so none is blamed for an earlier one.
class IsolatedRunner {
public:
  IsolatedRunner(PortSource source, Seconds timeout);

  [[nodiscard]] const PortSource &source() const { return source_; }
  [[nodiscard]] Seconds timeout(bool is_quick) const;
  /// How the port's start ended. If that shows a fault, it has no capabilities.
  [[nodiscard]] const ChildProcess::Ending &start() const { return start_; }
  [[nodiscard]] const std::optional<PortFault> &start_fault() const { return start_fault_; }
  [[nodiscard]] Capabilities capabilities() const { return capabilities_; }

  [[nodiscard]] Trial run(Trace trace, const Scope &scope, const Attempt &attempt = {}) const;
  /// Runs it with each of the layouts that the trace asks for, until it does not pass.
  [[nodiscard]] Trial run_every_try(Trace trace, const Scope &scope) const;

  /// For a child: opens the port, with a driver that ends the child when a run cannot go on.
  [[nodiscard]] std::unique_ptr<InProcessRunner> open(Transcript &transcript, Heartbeat &heartbeat,
                                                      std::uint32_t layout = 0) const;

private:
  PortSource source_;
  Seconds timeout_;
  ChildProcess::Ending start_;
  std::optional<PortFault> start_fault_;
  Capabilities capabilities_;
};

} // namespace assoc::kit
