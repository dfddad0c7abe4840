#include "sweep.hpp"

#include "rig.hpp"
#include "steer.hpp"

#include <algorithm>
#include <memory>

namespace assoc {
namespace {

struct alignas(64) Worker {
  std::atomic<std::uint64_t> at; // The trace under way, or the next.
  bool failed;
  Tally tally;
};

struct Job {
  const Sweep &sweep;
  const Subject &subject;
  const Scope &scope;
  const std::atomic<std::uint64_t> &end;

  /// Stops early after a trace that strayed outside the scope, which may have damaged the port.
  void run(Worker &worker, const SharedTranscript &transcript, Pulse &pulse) const {
    Steering steering(scope);
    Rig rig(subject.source().open(), *transcript);
    rig.driver().pulse = &pulse;
    rig.driver().on_stop = Sandbox::leave;
    worker.failed = true; // Until shown otherwise, since the port may end this process.
    for (bool clean = true; clean && worker.at < end;
         worker.at.store(worker.at + sweep.jobs, std::memory_order_relaxed)) {
      pulse.store(pulse.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
      transcript->clear();
      Trace trace = sweep.trace_at(worker.at);
      steering.apply(trace);
      const Verdict verdict = rig.check(trace, scope, sweep.rounds);
      if (verdict.kind == Verdict::Kind::pass) {
        worker.tally.add(verdict);
      } else if (verdict.kind != Verdict::Kind::excused) {
        Sandbox::leave();
      }
      clean = verdict.kind == Verdict::Kind::pass && verdict.outside_scope.empty();
    }
    worker.tally.raced_calls += rig.raced_calls();
    worker.failed = false;
    Sandbox::leave();
  }
};

} // namespace

void Tally::add(const Verdict &passed) {
  ++traces;
  passed.exercised.for_each([&](Rule rule) { ++by_rule[static_cast<std::size_t>(rule)]; });
}

void Tally::add(const Tally &other) {
  traces += other.traces;
  raced_calls += other.raced_calls;
  std::ranges::transform(by_rule, other.by_rule, by_rule.begin(), std::plus{});
}

std::optional<Trial> Sweep::until_failure(const Subject &subject, const Scope &scope, Tally &tally,
                                          const std::function<void(std::uint64_t)> &progress) {
  const SharedMemory<Worker> workers(jobs);
  const SharedMemory<std::atomic<std::uint64_t>> shared_end;
  *shared_end = time_left > Seconds::zero() ? end : 0;
  const Job job{*this, subject, scope, *shared_end};
  const std::vector<SharedTranscript> transcripts(jobs);
  std::vector<std::unique_ptr<Sandbox>> sandboxes(jobs);
  for (std::size_t index = 0; index < jobs; ++index) {
    workers.items()[index].at = next + index;
  }
  // The others go on up to a failure, so that which is first does not depend on timing.
  std::optional<std::uint64_t> first_failure;
  Sandbox::Ending first_ending;
  const auto start = Clock::now();
  for (std::vector<Sandbox *> running;; running.clear()) {
    for (std::size_t index = 0; index < jobs; ++index) {
      Worker &worker = workers.items()[index];
      std::unique_ptr<Sandbox> &sandbox = sandboxes[index];
      if (sandbox && sandbox->has_ended()) {
        const Stop stop = sandbox->wait().stop;
        if ((worker.failed || stop != Stop::none) &&
            worker.at < first_failure.value_or(UINT64_MAX)) {
          first_failure = worker.at;
          first_ending = sandbox->wait();
          *shared_end = std::min(shared_end->load(), worker.at.load());
        }
        sandbox.reset();
      }
      if (!sandbox && worker.at < *shared_end) {
        sandbox = std::make_unique<Sandbox>(
            patient ? subject.patience() : subject.short_patience(),
            [&](Pulse &pulse) { job.run(worker, transcripts[index], pulse); });
      }
      if (sandbox) {
        running.push_back(sandbox.get());
      }
    }
    if (running.empty()) {
      break;
    }
    if (Clock::now() - start > time_left) {
      *shared_end = 0;
    }
    progress(workers->at);
    Sandbox::wait_for_any(running);
  }
  time_left -= Clock::now() - start;
  const std::uint64_t first = next;
  next = UINT64_MAX;
  for (const Worker &worker : workers.items()) {
    tally.add(worker.tally);
    next = std::min(next, worker.at.load());
  }
  if (!first_failure) {
    return std::nullopt;
  }
  next = *first_failure + 1;
  Trace trace = trace_at(*first_failure);
  Steering(scope).apply(trace);
  return conclude(std::move(trace), *transcripts[(*first_failure - first) % jobs], first_ending,
                  scope);
}

} // namespace assoc
