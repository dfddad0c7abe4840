#include "race.hpp"

#include <algorithm>
#include <array>

namespace assoc::kit {

using Kind = Event::Kind;

Race::Race(const Run &its_run, const Deaths &its_deaths, std::size_t start)
    : run(its_run), deaths(its_deaths), start_(start), end_(start + 1) {
  const std::span<const Event> events = run.events;
  while (end_ < events.size() && (events[end_].thread != 0 || events[end_].kind == Kind::blank)) {
    ++end_;
  }
  facts_.resize(end_ - start_);
  struct Thread {
    std::size_t call = 0; // The one under way, or 0.
    std::vector<std::vector<std::size_t>> calls_by_pool{{}};
  };
  std::array<Thread, limits::threads + 1> threads;
  for (std::size_t position = start_ + 1; position < end_; ++position) {
    const Event &event = events[position];
    Thread &thread = threads[event.kind == Kind::blank ? 0 : event.thread];
    if (event.kind == Kind::call) {
      const auto is_inside_a_call = [&](const Thread &other) {
        return other.call != 0 && events[other.call].call.op != Op::push;
      };
      overlaps_ = overlaps_ || (event.call.op != Op::push && event.call.op != Op::pop &&
                                std::ranges::any_of(threads, is_inside_a_call));
      thread.call = position;
      facts_[position - start_] = {.earliest = position, .pool_popped = end_};
      thread.calls_by_pool.back().push_back(position);
    }
    CallFacts &facts = facts_[thread.call == 0 ? 0 : thread.call - start_];
    if (event.is_call(Op::push)) {
      thread.calls_by_pool.emplace_back();
    } else if (event.is_call(Op::pop)) {
      for (const std::size_t call : thread.calls_by_pool.back()) {
        facts_[call - start_].pool_popped = position;
      }
      thread.calls_by_pool.pop_back();
    } else if (event.kind == Kind::copied && !facts.copy) {
      facts.copy = static_cast<Id>(event.number);
      facts.earliest = position;
    } else if (event.kind == Kind::listed) {
      facts.listed.insert(std::ranges::lower_bound(facts.listed, event.call.key), event.call.key);
    } else if (event.kind == Kind::reply) {
      facts.reply = event.number;
      thread.call = 0;
    }
  }
  // A copy that the run ended in has no answer, and so no effect.
  for (const Thread &thread : threads) {
    if (thread.call != 0 && !facts(thread.call).copy && events[thread.call].call.value != nil &&
        policy::copies(events[thread.call].call.policy)) {
      facts_[thread.call - start_].earliest = end_;
    }
  }
}

std::size_t Race::next_of(unsigned thread, std::size_t position) const {
  while (position < end_ &&
         (run.events[position].thread != thread || !run.events[position].is_from_port())) {
    ++position;
  }
  return position;
}

} // namespace assoc::kit
