// The part of RaceRunner that runs on the racing threads.
#include "race_runner.hpp"

#include "instructions.hpp"
#include "sanitizers.hpp"

#include <cerrno>

namespace assoc::kit {
namespace {

using Kind = Event::Kind;
using Mode = RaceControl::Mode;

/// A longer call is only repeating itself.
constexpr std::uint32_t most_steps_in_a_call = 1'500;

/// Shifts a thread against the others, by amounts from nothing to about a microsecond.
void jitter(std::minstd_rand &random) {
  const unsigned scale = random() % 12;
  for (auto spins = random() % (1U << scale); spins > 0; --spins) {
    asm volatile("");
  }
}

bool add_to_log(StopLog &log, StopPoint point) {
  if (log.size < log.points.size()) {
    log.points[log.size++] = point;
  }
  return log.size < log.points.size();
}

} // namespace

thread_local RaceRunner::Racer *RaceRunner::current = nullptr;

void RaceRunner::wait_for_turn() {
  const int error = errno; // This may be inside a signal handler.
  for (Racer *racer = current; racer != nullptr;) {
    const std::uint32_t heard = racer->bell.rings();
    if (racer->may_run.load(std::memory_order_relaxed)) {
      break;
    }
    racer->bell.wait(heard);
  }
  errno = error;
}

bool RaceRunner::give_up_turn() {
  if (current == nullptr || current->runner->control.mode == Mode::serial) {
    return false;
  }
  current->may_run.store(false, std::memory_order_relaxed);
  current->runner->bell_.ring();
  wait_for_turn();
  ChildProcess::note_running_thread();
  return true;
}

void RaceRunner::stop_here(std::uintptr_t place) {
  current->stop.reset();
  current->runner->add(*current, Kind::preempted, {}, static_cast<std::int64_t>(place));
  give_up_turn();
}

void RaceRunner::wait_for_the_others() {
  current->is_waiting.store(true, std::memory_order_relaxed);
  give_up_turn();
  current->is_waiting.store(false, std::memory_order_relaxed);
}

void RaceRunner::add(Racer &racer, Kind kind, const Call &call, std::int64_t number) {
  const Event &made = racer.plan[racer.call];
  transcript_->add_racing({kind, made.thread, made.command, call, number});
}

void RaceRunner::pass_place(Racer &racer) const {
  const StopPoint here{racer.call, racer.places++};
  if (racer.is_logged) {
    add_to_log(*control.log, here);
  }
  if (racer.stop && racer.stop->instruction == 0 && racer.stop->call == here.call &&
      racer.stop->passes == here.passes) {
    stop_here(0);
  }
  if (control.mode == Mode::free && racer.random() % 2 == 0) {
    jitter(racer.random);
  }
}

void RaceRunner::record(Kind kind, const Call &call, std::int64_t number) {
  current->runner->add(*current, kind, call, number);
  current->runner->pass_place(*current);
}

void RaceRunner::make_call(Racer &racer) {
  const Call &call = racer.plan[racer.call].call;
  racer.places = racer.steps = 0;
  heartbeat_->beat();
  pass_place(racer);
  add(racer, Kind::call, call, 0);
  Reply reply = 0;
  if (racer.is_logged && control.log->size < control.log->points.size() &&
      control.stops_at_instructions) {
    const Stepping stepping([](std::uintptr_t instruction) {
      current->runner->heartbeat_->beat();
      return add_to_log(*current->runner->control.log, {current->call, 0, instruction}) &&
             ++current->steps < most_steps_in_a_call;
    });
    reply = port_.call(call);
  } else if (racer.stop && racer.stop->instruction != 0 && racer.stop->call == racer.call) {
    set_breakpoint(racer.stop->instruction, racer.stop->passes, stop_here);
    reply = port_.call(call);
    clear_breakpoint();
  } else {
    reply = port_.call(call);
  }
  add(racer, Kind::reply, call, reply);
}

void RaceRunner::perform(Racer &racer) {
  if (control.mode == Mode::free) {
    // Spinning keeps threads in step to within nanoseconds. On a busy machine it is in vain.
    ready_.fetch_add(1, std::memory_order_relaxed);
    const auto end = Clock::now() + std::chrono::microseconds(60);
    while (ready_.load(std::memory_order_relaxed) < count_ && Clock::now() < end) {
    }
  }
  current = &racer;
  for (racer.call = 0; racer.call < racer.plan.size(); ++racer.call) {
    make_call(racer);
  }
  current = nullptr;
  racer.plan.clear();
}

void RaceRunner::serve(Racer &racer) {
  racer.probe = ThreadProbe::of_this_thread();
  racer.has_probe.store(true, std::memory_order_release);
  for (std::uint64_t done = 0;;) {
    const std::uint32_t heard = racer.bell.rings();
    const std::uint64_t race = racer.started.load(std::memory_order_acquire);
    if (race == UINT64_MAX) {
      return;
    }
    if (race == done || !racer.may_run.load(std::memory_order_relaxed)) {
      racer.bell.wait(heard);
      continue;
    }
    sanitizer_acquire(&racer.started);
    if (const bool pins = control.mode != Mode::free;
        std::exchange(racer.is_pinned, pins) != pins) {
      keep_to_processor(pins ? std::optional(control.processor) : std::nullopt);
    }
    ChildProcess::note_running_thread();
    perform(racer);
    sanitizer_release(&racer.finished);
    racer.finished.store(done = race, std::memory_order_release);
    bell_.ring();
  }
}

} // namespace assoc::kit
