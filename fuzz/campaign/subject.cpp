#include "subject.hpp"

#include "judge.hpp"
#include "rig.hpp"
#include "shrink.hpp"
#include "validate.hpp"

#include <tuple>

namespace assoc {

namespace {

/// Nil for a copy.
Name name_of(const Trial &trial, Id id) {
  for (const Event &event : trial.events) {
    if (event.kind == Event::Kind::call && makes_object(event.call.op) && event.call.object == id) {
      return trial.trace.commands[event.command].object;
    }
  }
  return nil;
}

/// What went wrong, in terms that dropping other commands does not change.
auto symptom_of(const Trial &trial) {
  const Verdict &verdict = trial.verdict;
  const Event seen =
      verdict.position < trial.events.size() ? trial.events[verdict.position] : Event{};
  const Event allowed = verdict.allowed.value_or(seen);
  if (trial.trace.has_threads() && verdict.kind == Verdict::Kind::broken_rule) {
    return std::tuple(verdict.stop, Event::Kind::race, static_cast<std::uint32_t>(verdict.rule));
  }
  if (verdict.kind == Verdict::Kind::wrong_expectation ||
      (seen.kind == Event::Kind::reply && allowed.kind == seen.kind)) {
    const bool has_line = seen.command != Event::no_command;
    return std::tuple(verdict.stop, seen.kind,
                      has_line ? trial.trace.commands[seen.command].line : 0);
  }
  const Event &event = allowed.kind == Event::Kind::reply ? seen : allowed;
  return std::tuple(verdict.stop, allowed.kind, name_of(trial, event.call.object));
}

} // namespace

Trial conclude(Trace trace, Transcript &transcript, const Sandbox::Ending &ending,
               const Scope &scope) {
  if (ending.stop != Stop::none) {
    transcript.stop(ending.stop, ending.detail);
  }
  Verdict verdict = judge(trace, transcript, scope);
  const auto events = transcript.events();
  return {std::move(trace),
          std::move(verdict),
          {events.begin(), events.end()},
          std::string(transcript.detail()),
          ending.output};
}

Subject::Subject(PortSource source, Seconds patience)
    : source_(std::move(source)), patience_(patience) {
  const SharedMemory<Capabilities> declared;
  start_ = Sandbox(patience, [&](Pulse &) {
             const std::unique_ptr<Port> port = source_.open();
             *declared = port->capabilities();
             Sandbox::leave();
           }).wait();
  capabilities_ = *declared;
}

Trial Subject::run(const Trace &trace, const Scope &scope, std::size_t rounds) const {
  // A hang that is excused is not worth waiting out.
  Trial trial = run(trace, scope, rounds, short_patience());
  const bool needs_longer =
      trial.verdict.stop == Stop::hang && trial.verdict.kind != Verdict::Kind::excused;
  return needs_longer ? run(trace, scope, rounds, patience_) : trial;
}

Trial Subject::run(const Trace &trace, const Scope &scope, std::size_t rounds,
                   Seconds patience) const {
  const SharedTranscript transcript(validate(trace));
  Sandbox sandbox(patience, [&](Pulse &pulse) {
    Rig rig(source_.open(), *transcript);
    rig.driver().pulse = &pulse;
    rig.driver().on_stop = Sandbox::leave;
    if (trace.has_threads()) {
      rig.check(trace, scope, rounds);
    } else {
      rig.driver().run(trace, *transcript);
    }
    Sandbox::leave(); // A faulty port may not survive being shut down.
  });
  return conclude(trace, *transcript, sandbox.wait(), scope);
}

Trial Subject::shrink(const Trial &failed, const Scope &scope, bool same_fault) const {
  const auto fails_alike = [&](const Trial &trial) {
    const bool any_fault_will_do = !same_fault && failed.verdict.kind == Verdict::Kind::broken_rule;
    return trial.verdict.kind == failed.verdict.kind &&
           (any_fault_will_do || symptom_of(trial) == symptom_of(failed));
  };
  // Each candidate that hangs costs a whole time-out, so try a short one first.
  for (const Seconds patience : {short_patience(), patience_}) {
    Trial smallest = failed;
    assoc::shrink(failed.trace, [&](const Trace &candidate) {
      if (!candidate.needs().without(capabilities_).empty()) {
        return false;
      }
      Trial trial = run(candidate, scope, thorough_rounds / 5, patience);
      const bool impatient = trial.verdict.stop == Stop::hang && failed.verdict.stop != Stop::hang;
      const bool fails = fails_alike(trial) && !impatient;
      if (fails) {
        smallest = std::move(trial);
      }
      return fails;
    });
    if (smallest.verdict.stop != Stop::hang ||
        run(smallest.trace, scope, thorough_rounds).verdict.stop == Stop::hang) {
      return smallest;
    }
  }
  return failed;
}

} // namespace assoc
