#include "subject.hpp"

#include "judge.hpp"
#include "rig.hpp"
#include "shrink.hpp"
#include "validate.hpp"

namespace assoc {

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

Trial Subject::shrink(const Trial &failed, const Scope &scope, bool keep_rule) const {
  const auto line_of = [](const Trial &trial) {
    return trial.trace.commands[trial.events[trial.verdict.position].command].line;
  };
  const auto fails_alike = [&](const Trial &trial) {
    if (trial.verdict.kind != failed.verdict.kind) {
      return false;
    }
    return failed.verdict.kind == Verdict::Kind::wrong_expectation
               ? line_of(trial) == line_of(failed)
               : !keep_rule || trial.verdict.rule == failed.verdict.rule;
  };
  // Each candidate that hangs costs a whole time-out, so try a short one first.
  for (const Seconds patience : {short_patience(), patience_}) {
    Trial smallest = failed;
    assoc::shrink(failed.trace, [&](const Trace &candidate) {
      if (!candidate.needs().without(capabilities_).empty()) {
        return false;
      }
      Trial trial = run(candidate, scope, thorough_rounds / 10, patience);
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
