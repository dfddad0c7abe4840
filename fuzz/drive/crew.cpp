#include "crew.hpp"

#include "single_step.hpp"

#include <chrono>

namespace assoc {
namespace {

constexpr std::uint64_t dismissed = UINT64_MAX;
/// Counting instructions makes a round about a hundred times slower.
constexpr unsigned stopping_odds = 6;

/// Spinning keeps threads in step to within nanoseconds; yielding lets more threads than cores run.
template <class Condition> void wait_until(Condition condition) {
  for (unsigned spins = 0; !condition(); ++spins) {
    if (spins > 100'000) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    } else if (spins > 4'000) {
      std::this_thread::yield();
    }
  }
}

/// Shifts a thread against the others, by amounts from nothing to about a microsecond.
void dawdle(std::minstd_rand &random) {
  const unsigned scale = random() % 12;
  for (auto spins = random() % (1U << scale); spins > 0; --spins) {
    asm volatile("");
  }
}

} // namespace

thread_local Crew::Member *Crew::racing = nullptr;

Crew::~Crew() {
  for (Member &member : members_) {
    if (member.thread.joinable()) {
      member.started.store(dismissed);
      member.thread.join();
    }
  }
}

// Relaxed, with fences, so that ThreadSanitizer sees no ordering that the port does not supply.
void Crew::log(Member &member, const Event &event) {
#ifndef __x86_64__
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
  member.log.push_back({clock_.fetch_add(1, std::memory_order_relaxed), event});
#ifndef __x86_64__
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

bool Crew::record(Callback callback, std::uint64_t subject) {
  if (racing == nullptr) {
    return false;
  }
  Event event = racing->log.back().event;
  event.kind = static_cast<Event::Kind>(callback);
  event.call = {.object = static_cast<Id>(subject), .key = subject};
  log(*racing, event);
  return true;
}

void Crew::make_call(Member &member, Event event, bool stops) {
  log(member, event);
  if (stops) {
    const auto let_the_others_run = [this] {
      stopped_.store(true, std::memory_order_relaxed);
      // Not for ever: this thread may hold a lock that they need.
      const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(20);
      wait_until([&] {
        return done_.load(std::memory_order_relaxed) + 1 == threads_ ||
               std::chrono::steady_clock::now() > end;
      });
    };
    run_interrupted(
        member.random() % (member.random() % 4 == 0 ? 512 : 160),
        [&] { event.number = port_.call(event.call); }, let_the_others_run);
  } else {
    if (event.call.op != Op::push && stopper_ == nullptr && member.random() % 2 == 0) {
      dawdle(member.random);
    }
    event.number = port_.call(event.call);
  }
  event.kind = Event::Kind::reply;
  log(member, event);
}

void Crew::choose_a_meeting() {
  std::minstd_rand &random = members_[0].random;
  const Member &chosen = members_[random() % threads_];
  const std::size_t index = random() % (chosen.plan.size() + 1);
  const bool is_worth_it = index < chosen.plan.size() && chosen.plan[index].call.op != Op::push &&
                           chosen.plan[index].call.op != Op::pop;
  stopper_ = is_worth_it && random() % stopping_odds == 0 ? &chosen : nullptr;
  for (Member &member : std::span(members_).first(threads_)) {
    const std::size_t waits_at = random() % 2 == 0 ? 0 : random() % (member.plan.size() + 1);
    const std::size_t meeting = &member == stopper_ ? index : waits_at;
    member.meeting = stopper_ == nullptr ? SIZE_MAX : meeting;
  }
  done_.store(0, std::memory_order_relaxed);
  stopped_.store(false, std::memory_order_relaxed);
}

void Crew::perform(Member &member) {
  member.log.clear();
  ready_.fetch_add(1, std::memory_order_relaxed);
  wait_until([&] { return ready_.load(std::memory_order_relaxed) == threads_; });
  racing = &member;
  for (std::size_t index = 0; index < member.plan.size(); ++index) {
    if (index == member.meeting && &member != stopper_) {
      wait_until([&] { return stopped_.load(std::memory_order_relaxed); });
    }
    make_call(member, member.plan[index], index == member.meeting && &member == stopper_);
  }
  done_.fetch_add(1, std::memory_order_relaxed);
  racing = nullptr;
  member.plan.clear();
}

void Crew::serve(Member &member) {
  for (std::uint64_t race = 0;;) {
    wait_until([&] { return member.started.load(std::memory_order_acquire) != race; });
    if (race = member.started.load(std::memory_order_acquire); race == dismissed) {
      return;
    }
    perform(member);
    member.finished.store(race, std::memory_order_release);
  }
}

std::span<const Event> Crew::race(std::size_t threads) {
  ++races_;
  threads_ = threads;
  choose_a_meeting();
  ready_.store(0, std::memory_order_relaxed);
  clock_.store(0, std::memory_order_relaxed);
  const std::span others = std::span(members_).subspan(1, threads - 1);
  for (Member &member : others) {
    if (!member.thread.joinable()) {
      member.random.seed(members_[0].random() ^ 0x5bd1e995);
      member.thread = std::thread(&Crew::serve, this, std::ref(member));
    }
    member.started.store(races_, std::memory_order_release);
  }
  perform(members_[0]);
  for (Member &member : others) {
    wait_until([&] { return member.finished.load(std::memory_order_acquire) == races_; });
  }
  merged_.resize(clock_.load(std::memory_order_relaxed));
  for (const Member &member : std::span(members_).first(threads)) {
    for (const Timed &timed : member.log) {
      merged_[timed.time] = timed.event;
    }
  }
  return merged_;
}

} // namespace assoc
