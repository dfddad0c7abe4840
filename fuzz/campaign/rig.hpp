#pragma once

#include "driver.hpp"
#include "port.hpp"
#include "shared_memory.hpp"
#include "trace.hpp"
#include "transcript.hpp"
#include "verdict.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>

namespace assoc {

/// A transcript with room for a trace of so many steps. It survives the child that writes it.
class SharedTranscript {
public:
  /// Enough for any generated trace.
  static constexpr std::size_t default_steps = 100'000;

  SharedTranscript() : SharedTranscript(default_steps) {}
  explicit SharedTranscript(std::size_t steps) : events_(Transcript::capacity_for(steps)) {
    std::construct_at(&*transcript_, events_.items());
  }
  Transcript &operator*() const { return *transcript_; }
  Transcript *operator->() const { return &*transcript_; }

private:
  SharedMemory<Event> events_;
  SharedMemory<Transcript> transcript_;
};

/// A port in this process, with a driver on it.
class Rig {
public:
  Rig(std::unique_ptr<Port> port, Transcript &transcript)
      : port_(std::move(port)), driver_(*port_), transcript_(transcript) {}

  /// Runs the trace until it does not pass, at most `rounds` times, and judges the last run.
  Verdict check(const Trace &trace, const Scope &scope, std::size_t rounds = 1);

  Driver &driver() { return driver_; }
  [[nodiscard]] Capabilities capabilities() const { return port_->capabilities(); }
  /// The calls made inside thread blocks so far, pushes and pops aside.
  [[nodiscard]] std::uint64_t raced_calls() const { return raced_calls_; }

private:
  std::unique_ptr<Port> port_;
  Driver driver_;
  Transcript &transcript_;
  std::uint64_t raced_calls_ = 0;
};

} // namespace assoc
