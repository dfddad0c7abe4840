#include "isolated.hpp"

#include "judge.hpp"
#include "random.hpp"
#include "sanitizers.hpp"
#include "subprocess.hpp"
#include "validate.hpp"

#include <cstdlib>

namespace assoc::kit {
namespace {

using Cause = ChildProcess::Ending::Cause;

/// Leaves the heap and the map of pages as another run of a program might find them.
void shift_memory(std::uint32_t layout) {
  static std::array<void *volatile, 64> kept;
  Random random(layout);
  for (void *volatile &block : std::span(kept).first(layout == 0 ? 0 : kept.size())) {
    block = std::malloc(random.one_in(16) ? random.between(1 << 17, 1 << 19) : random.below(600));
  }
}

} // namespace

std::size_t events_for(std::size_t steps) { return (3 * steps) + 4096; }

std::optional<PortFault> fault_in(const ChildProcess::Ending &ending) {
  switch (ending.cause) {
  case Cause::died:
    if (const std::size_t at = ending.output.find("\nSUMMARY: "); at != std::string::npos) {
      const std::string summary = ending.output.substr(at + 10, 300); // A sanitizer's.
      return PortFault(Stop::crash, summary.substr(0, summary.find('\n')));
    }
    return fault_from_status(ending.status);
  case Cause::silent:
    return PortFault(Stop::hang, "the port did not answer in time");
  case Cause::deadlocked:
    return PortFault(Stop::hang, "the port is deadlocked");
  case Cause::flooded:
    return PortFault(Stop::flood, "the port wrote a megabyte of output without answering");
  default:
    return std::nullopt;
  }
}

Trial conclude(Trace trace, std::shared_ptr<const SharedTranscript> transcript,
               ChildProcess::Ending ending, const Scope &scope) {
  if (const std::optional<PortFault> fault = fault_in(ending)) {
    (*transcript)->stop(fault->stop, fault->what());
  }
  Verdict verdict = judge(trace, **transcript, scope);
  trace.schedule = (*transcript)->schedule;
  return {std::move(trace), std::move(verdict), std::move(transcript), std::move(ending)};
}

IsolatedRunner::IsolatedRunner(PortSource source, Seconds timeout)
    : source_(std::move(source)), timeout_(timeout) {
  const SharedMemory<Capabilities> declared;
  const SharedTranscript transcript(1);
  start_ = ChildProcess(timeout, [&](Heartbeat &heartbeat) {
             const auto runner = open(*transcript, heartbeat);
             *declared = runner->capabilities();
             ChildProcess::leave();
           }).wait();
  capabilities_ = *declared;
  start_fault_ = transcript->is_running()
                     ? fault_in(start_)
                     : PortFault(transcript->stopped(), std::string(transcript->detail()));
}

std::unique_ptr<InProcessRunner> IsolatedRunner::open(Transcript &transcript, Heartbeat &heartbeat,
                                                      std::uint32_t layout) const {
  shift_memory(layout);
  try {
    return std::make_unique<InProcessRunner>(
        source_.open(), transcript,
        DriverOptions{.heartbeat = &heartbeat, .on_stop = ChildProcess::leave, .layout = layout});
  } catch (const PortFault &fault) {
    transcript.stop(fault.stop, fault.what());
    ChildProcess::leave();
  }
}

// A sanitizer takes a while to write its report.
Seconds IsolatedRunner::timeout(bool is_quick) const {
  return is_quick && !is_sanitized() ? timeout_ / 50 : timeout_;
}

Trial IsolatedRunner::run(Trace trace, const Scope &scope, const Attempt &attempt) const {
  for (std::size_t room = events_for(validate(trace));;) {
    auto transcript = std::make_shared<const SharedTranscript>(room);
    const SharedMemory<RaceCounts> counts;
    ChildProcess::Ending ending =
        ChildProcess(timeout(attempt.is_quick), [&](Heartbeat &heartbeat) {
          const auto runner = open(**transcript, heartbeat, attempt.layout);
          runner->counts = &*counts;
          runner->run(trace, scope, attempt.effort);
          runner->finish();
          ChildProcess::leave();
        }).wait();
    if ((*transcript)->stopped() != Stop::out_of_room) {
      Trial trial = conclude(std::move(trace), std::move(transcript), std::move(ending), scope);
      trial.races = *counts;
      trial.layout = attempt.layout;
      return trial;
    }
    // A run that stopped for lack of room, or a pass of churn, says only how much it needs at
    // least.
    const bool is_exact = !trace.has(Op::thread) && !trace.has(Op::churn);
    room = ((is_exact ? 1 : 2) * (*transcript)->count()) + 4096;
  }
}

Trial IsolatedRunner::run_every_try(Trace trace, const Scope &scope) const {
  Trial trial = run(std::move(trace), scope);
  for (std::uint32_t layout = 1;
       layout < trial.trace.tries && trial.verdict.kind == Verdict::Kind::pass; ++layout) {
    trial = run(std::move(trial.trace), scope, {.layout = layout});
  }
  return trial;
}

} // namespace assoc::kit
