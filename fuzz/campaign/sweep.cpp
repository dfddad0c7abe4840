#include "sweep.hpp"

#include "process_info.hpp"
#include "validate.hpp"

#include <algorithm>
#include <list>
#include <memory>

#include <unistd.h>

namespace assoc::kit {
namespace {

/// Each process has every job's transcript in its address space.
constexpr std::size_t most_transcript_bytes = std::size_t{320} << 20;

/// Steering may leave a thread with nothing to do, and then one schedule is like another.
bool has_a_race(const Trace &trace) {
  return std::ranges::count_if(racing_ops(trace), [](const OpSet &ops) { return !ops.empty(); }) >
         1;
}

} // namespace

void Tally::add(const Trace &trace, const Verdict &passed, const RaceCounts &races) {
  traces += trace.commands.empty() ? 0 : 1;
  schedules += races.schedules;
  overlapping += races.overlapping;
  racing_calls += races.calls;
  passed.exercised.for_each([&](Rule rule) {
    const bool is_shown =
        races.schedules == 0 || passed.overlapped || !info(rule).needs.has(Capability::threads);
    by_rule[static_cast<std::size_t>(rule)] += is_shown ? 1 : 0;
  });
}

void Tally::add(const Tally &other) {
  traces += other.traces;
  steered += other.steered;
  too_slow += other.too_slow;
  racing_calls += other.racing_calls;
  schedules += other.schedules;
  overlapping += other.overlapping;
  slowest_churn = other.slowdown > slowdown ? other.slowest_churn : slowest_churn;
  slowdown = std::max(slowdown, other.slowdown);
  std::ranges::transform(by_rule, other.by_rule, by_rule.begin(), std::plus{});
}

struct Sweep::Shared {
  std::atomic<std::uint64_t> at; // The trace under way, or the next.
  std::atomic<bool> is_out_of_time;
  // For a series that is timed: the steps of that trace, and the time used before it began.
  std::atomic<std::size_t> steps;
  std::atomic<double> time_before;
  bool is_in_a_trace;
  RaceCounts races;
  Tally tally;
};

struct Sweep::Batch {
  std::uint64_t first;
  std::uint64_t end;
  std::size_t job;
  std::shared_ptr<const SharedTranscript> transcript;
  SharedMemory<Shared> shared{};
  std::optional<ChildProcess> process{};
  bool is_running = true;
  Clock::time_point start = Clock::now();
};

Sweep::Sweep(const Series &series, const IsolatedRunner &runner, const Scope &scope,
             Steering &steering)
    : series_(series), runner_(runner), scope_(scope), steering_(steering),
      time_left_(series.time) {}

Trace Sweep::trace_at(std::uint64_t nth) const {
  Trace trace = series_.trace_at(nth);
  if (series_.is_steered) {
    steering_.apply(trace);
  }
  return trace;
}

void Sweep::run_batch(const Batch &batch, Heartbeat &heartbeat) const {
  Shared &shared = *batch.shared;
  Transcript &transcript = **batch.transcript;
  transcript.clear();
  shared.is_in_a_trace = true; // The port may not start this time.
  const std::unique_ptr<InProcessRunner> runner = runner_.open(transcript, heartbeat);
  runner->counts = &shared.races;
  if (series_.jobs >= processor_count() && series_.size > series_.batch) {
    runner->processor = batch.job;
  }
  heartbeat.is_in_port = false;
  std::uint64_t last_run = shared.at;
  for (; shared.at < batch.end && !shared.is_out_of_time; ++shared.at) {
    Trace trace = series_.trace_at(shared.at);
    const bool is_steered = series_.is_steered && steering_.apply(trace);
    if (is_steered && trace.commands.empty()) {
      ++shared.tally.steered;
      continue;
    }
    if (series_.most_for_a_batch) {
      shared.time_before = processor_time_of(getpid()).count();
      shared.steps = trace.has(Op::churn) ? 1 : validate(trace); // Churn has passes of any number.
    }
    last_run = shared.at;
    RaceEffort effort = is_steered && !has_a_race(trace) ? RaceEffort{} : series_.effort;
    effort.seed += shared.at;
    shared.races = {};
    const Verdict verdict = runner->check(trace, scope_, effort);
    // A run that has strayed may have damaged the port, even if nothing shows yet.
    if (verdict.kind != Verdict::Kind::pass ||
        (!trace.has(Op::thread) && steering_.has_strayed(trace, verdict))) {
      ChildProcess::leave();
    }
    shared.tally.add(trace, verdict, shared.races);
    shared.tally.steered += is_steered ? 1 : 0;
    if (const auto events = transcript.events();
        events.back().kind == Event::Kind::measured &&
        events[events.size() - 2].kind == Event::Kind::slowed) {
      shared.tally.add({.slowdown = std::uint64_t(events[events.size() - 2].number),
                        .slowest_churn = shared.at});
    }
  }
  // A sanitizer's leak check is too slow to follow each trace, so the last takes the blame.
  const std::size_t events = transcript.count();
  runner->finish();
  shared.is_in_a_trace = transcript.count() != events;
  shared.at = shared.is_in_a_trace ? last_run : shared.at.load();
  ChildProcess::leave();
}

/// Whether it has had its time, or is going so slowly that it must run out.
bool Sweep::is_too_slow(const Batch &batch) const {
  const Seconds most = series_.most_for_a_batch.value_or(Seconds::max());
  const std::size_t steps = batch.shared->steps;
  if (steps == 0 || Clock::now() - batch.start < most / 4 ||
      !batch.process->is_getting_somewhere()) {
    return false;
  }
  const Seconds used = batch.process->processor_time() - Seconds{batch.shared->time_before.load()};
  // There is an event or more for each step, so the trace is at most this far on.
  const double done = steps == 1 ? 1 : double((*batch.transcript)->count()) / double(steps);
  return used > most * std::clamp(done, 0.25, 1.0);
}

/// Takes in a batch that has ended, and gives the trace at which it stopped, if it stopped early.
std::optional<Trial> Sweep::settle(Batch &batch, Tally &tally) {
  tally.add(batch.shared->tally);
  if (!batch.process || !batch.shared->is_in_a_trace) {
    return std::nullopt;
  }
  batch_start = batch.first;
  next = std::min(batch.shared->at.load(), batch.end - 1);
  Trial trial = conclude(trace_at(next), batch.transcript, batch.process->wait(), scope_);
  trial.races = batch.shared->races;
  return trial;
}

// Batches are taken in, in order, and what follows a failure is thrown away. So which failure is
// first does not depend on timing.
std::optional<Trial> Sweep::until_failure(Tally &tally,
                                          const std::function<void(std::uint64_t)> &progress) {
  const std::size_t jobs = std::clamp<std::size_t>(
      most_transcript_bytes / (series_.events * sizeof(Event)), 1, series_.jobs);
  std::vector<std::shared_ptr<const SharedTranscript>> transcripts(jobs);
  std::list<Batch> batches;
  const auto has_failed = [](const Batch &batch) {
    return !batch.is_running && batch.process && batch.shared->is_in_a_trace;
  };
  for (auto last_look = Clock::now();;) {
    const auto now = Clock::now();
    time_left_ -= now - std::exchange(last_look, now);
    std::vector<ChildProcess *> running;
    std::vector<bool> is_busy(jobs);
    for (Batch &batch : batches) {
      batch.shared->is_out_of_time = time_left_ <= Seconds::zero();
      batch.is_running = batch.is_running && !batch.process->has_ended();
      if (batch.is_running && is_too_slow(batch)) {
        batch.process.reset();
        batch.is_running = false;
        ++batch.shared->tally.too_slow;
      }
      if (batch.is_running) {
        running.push_back(&*batch.process);
        is_busy[batch.job] = true;
      }
    }
    for (; !batches.empty() && !batches.front().is_running; batches.pop_front()) {
      if (std::optional<Trial> trial = settle(batches.front(), tally)) {
        return trial;
      }
    }
    const std::size_t job = std::ranges::find(is_busy, false) - is_busy.begin();
    if (job < jobs && next < series_.size && time_left_ > Seconds::zero() &&
        std::ranges::none_of(batches, has_failed)) {
      transcripts[job] =
          transcripts[job] ? transcripts[job] : std::make_shared<SharedTranscript>(series_.events);
      const std::uint64_t end =
          std::min(series_.size, next - (next % series_.batch) + series_.batch);
      Batch &batch = batches.emplace_back(std::exchange(next, end), end, job, transcripts[job]);
      batch.shared->at = batch.first;
      batch.process.emplace(runner_.timeout(is_quick),
                            [&](Heartbeat &beat) { run_batch(batch, beat); });
    } else if (batches.empty()) {
      return std::nullopt;
    } else {
      progress(batches.front().shared->at);
      ChildProcess::wait_for_any(running);
    }
  }
}

} // namespace assoc::kit
