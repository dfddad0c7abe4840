#include "in_process.hpp"

#include "judge.hpp"
#include "process_info.hpp"
#include "sanitizers.hpp"

#include <unistd.h>

namespace assoc::kit {

InProcessRunner::InProcessRunner(std::unique_ptr<Port> port, Transcript &transcript,
                                 DriverOptions options)
    : port_(std::move(port)), transcript_(transcript), options_(std::move(options)),
      port_has_threads_(!ChildProcess::is_child() || is_sanitized() ||
                        thread_count(getpid()) != 2) {
  ChildProcess::note_modules();
  renew_driver();
}

void InProcessRunner::renew_driver(std::uint32_t churn_divisor) {
  options_.churn_divisor = churn_divisor;
  driver_.emplace(*port_, options_);
}

void InProcessRunner::run(const Trace &trace, const Scope &scope, const RaceEffort &effort) {
  transcript_.schedule = {};
  if (trace.has(Op::thread)) {
    check_races(trace, scope, effort);
  } else if (trace.has(Op::churn)) {
    measure_churn(trace);
  } else {
    driver_->run(trace, transcript_);
  }
}

Verdict InProcessRunner::check(const Trace &trace, const Scope &scope, const RaceEffort &effort) {
  if (trace.has(Op::thread)) {
    return check_races(trace, scope, effort);
  }
  run(trace, scope, effort);
  return judge(trace, transcript_, scope);
}

void InProcessRunner::reset_port() {
  std::array<Event, 16> events;
  Transcript scratch(events);
  DriverOptions quiet = options_;
  quiet.on_event = nullptr;
  Driver(*port_, quiet).run({}, scratch);
}

void InProcessRunner::finish() {
  if (is_sanitized() && transcript_.is_running()) {
    reset_port();
    if (sanitizer_finds_leaks()) {
      transcript_.add({.kind = Event::Kind::measured, .number = 1});
    }
  }
}

} // namespace assoc::kit
