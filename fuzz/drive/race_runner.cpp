// The part of RaceRunner that decides which thread runs.
#include "race_runner.hpp"

#include "instructions.hpp"
#include "sanitizers.hpp"

#include <algorithm>
#include <csignal>

namespace assoc::kit {
namespace {

using Mode = RaceControl::Mode;
using std::chrono::microseconds;

constexpr microseconds time_between_looks{30};
/// A thread that runs for this long with no event is taken to be spinning.
constexpr microseconds time_to_spin{100};

} // namespace

RaceRunner::~RaceRunner() {
  for (Racer &racer : racers_) {
    if (racer.thread) {
      racer.started.store(UINT64_MAX);
      racer.bell.ring();
      pthread_join(*racer.thread, nullptr);
    }
  }
  if (is_pinned_) {
    keep_to_processor(std::nullopt);
  }
}

bool RaceRunner::has_finished(const Racer &racer) const {
  return racer.finished.load(std::memory_order_acquire) == races_;
}

bool RaceRunner::can_go_on(const Racer &racer) const {
  const auto is_out_of_the_way = [&](const Racer &other) {
    return has_finished(other) || other.is_waiting.load(std::memory_order_relaxed);
  };
  return !has_finished(racer) &&
         (!is_out_of_the_way(racer) ||
          std::ranges::all_of(std::span(racers_).first(count_), is_out_of_the_way));
}

void RaceRunner::start(Racer &racer) {
  racer.may_run.store(false, std::memory_order_relaxed);
  racer.has_run = racer.is_logged = false;
  racer.stop.reset();
  if (!racer.thread) {
    struct sigaction action{};
    action.sa_handler = [](int) { wait_for_turn(); };
    action.sa_flags = SA_RESTART;
    sigaction(park_signal, &action, nullptr);
    on_yield([] {
      return current != nullptr && current->runner->control.mode != Mode::free &&
             !current->is_logged && give_up_turn();
    });
    sharpen_timers();
    racer.random.seed(random_() ^ 0x5bd1e995);
    racer.is_pinned = is_pinned_; // A thread inherits that.
    racer.thread = start_thread(std::size_t{8} << 20, [this, &racer] { serve(racer); });
  }
}

void RaceRunner::give_turn(Racer &racer) const {
  if (!std::exchange(racer.has_run, true)) {
    sanitizer_release(&racer.started);
    racer.started.store(races_, std::memory_order_release);
  }
  racer.may_run.store(true, std::memory_order_relaxed);
  racer.bell.ring();
}

void RaceRunner::park(Racer &racer) {
  racer.may_run.store(false, std::memory_order_relaxed);
  pthread_kill(*racer.thread, park_signal);
}

/// Returns when the racer has ended or stopped, or has been parked because it is blocked.
void RaceRunner::watch(Racer &racer, std::optional<microseconds> time_slice) {
  const auto is_other = [&](auto is_so) {
    return std::ranges::any_of(racers(),
                               [&](Racer &each) { return &each != &racer && is_so(each); });
  };
  const bool may_be_blocked =
      is_other([&](const Racer &other) { return other.has_run && !has_finished(other); }) &&
      is_other([&](const Racer &other) { return can_go_on(other); });
  std::size_t events = transcript_->count();
  std::optional<std::chrono::nanoseconds> time_at_last_event;
  for (bool is_first_look = true;; is_first_look = false) {
    const std::uint32_t heard = bell_.rings();
    if (has_finished(racer) || !racer.may_run.load(std::memory_order_relaxed)) {
      return;
    }
    const bool has_moved = std::exchange(events, transcript_->count()) != events;
    if (!is_first_look && time_slice && has_moved) {
      park(racer);
      return;
    }
    if (!is_first_look && may_be_blocked && racer.has_probe.load(std::memory_order_acquire)) {
      const std::chrono::nanoseconds time = racer.probe.processor_time();
      time_at_last_event = has_moved ? time : time_at_last_event.value_or(time);
      if (time - *time_at_last_event > time_to_spin || racer.probe.is_asleep()) {
        park(racer);
        return;
      }
    }
    bell_.wait(heard, may_be_blocked ? time_slice.value_or(time_between_looks) : time_slice);
  }
}

void RaceRunner::take_turns(std::uint32_t first) {
  const auto take_turn = [&](Racer &racer, std::optional<microseconds> time_slice = {}) {
    give_turn(racer);
    watch(racer, time_slice);
    clear_breakpoint();
  };
  std::size_t next = 0;
  for (const RaceControl::PlannedTurn &turn : control.turns) {
    if (const std::size_t index = turn.thread - first;
        index < count_ && can_go_on(racers_[index])) {
      if (!racers_[index].has_run) {
        racers_[index].stop = turn.stop;
        racers_[index].is_logged = control.log != nullptr && &turn == control.turns.data();
      }
      take_turn(racers_[index]);
      next = index + 1;
    }
  }
  for (int slices = control.mode == Mode::timer ? 4 : 0; slices > 0; --slices) {
    if (Racer &racer = racers_[random_() % count_]; can_go_on(racer)) {
      take_turn(racer, microseconds(1 + (random_() % 12)));
    }
  }
  for (; !std::ranges::all_of(racers(), [&](Racer &each) { return has_finished(each); }); ++next) {
    if (Racer &racer = racers_[next % count_]; can_go_on(racer)) {
      take_turn(racer);
    }
  }
}

void RaceRunner::run_freely() {
  ready_.store(0, std::memory_order_relaxed);
  for (;;) {
    const std::uint32_t heard = bell_.rings();
    if (std::ranges::all_of(racers(), [&](Racer &each) { return has_finished(each); })) {
      return;
    }
    for (Racer &racer : racers()) {
      if (can_go_on(racer) && !racer.may_run.load(std::memory_order_relaxed)) {
        give_turn(racer);
      }
    }
    bell_.wait(heard);
  }
}

void RaceRunner::race(std::uint32_t first, std::size_t count, Transcript &transcript,
                      Heartbeat &heartbeat) {
  ++races_;
  count_ = count;
  transcript_ = &transcript;
  heartbeat_ = &heartbeat;
  transcript.begin_race();
  for (Racer &racer : racers()) {
    racer.runner = this;
  }
  if (control.mode == Mode::serial) {
    std::ranges::for_each(racers(), [&](Racer &racer) { perform(racer); });
    return;
  }
  // On one processor a hand-over is a plain switch, with no other processor to wake.
  if (const bool pins = control.mode != Mode::free; std::exchange(is_pinned_, pins) != pins) {
    keep_to_processor(pins ? std::optional(control.processor) : std::nullopt);
  }
  std::ranges::for_each(racers(), [&](Racer &racer) { start(racer); });
  control.mode == Mode::free ? run_freely() : take_turns(first);
  for (Racer &racer : racers()) {
    sanitizer_acquire(&racer.finished);
  }
  ChildProcess::note_running_thread();
}

} // namespace assoc::kit
