#include "deaths.hpp"

namespace assoc::kit {

using Kind = Event::Kind;

Deaths::Deaths(std::span<const Event> events) {
  lives_.reserve((events.size() / 6) + 2);
  lives_.emplace_back();
  for (std::size_t position = 0; position < events.size(); ++position) {
    const Event &event = events[position];
    if (event.kind == Kind::call && makes_object(event.call.op)) {
      lives_.push_back({.command = event.command, .mortal = event.call.op == Op::make});
    } else if (event.kind == Kind::copied && event.number == end()) {
      lives_.push_back({.command = event.command, .mortal = true});
    } else if (event.call.object >= end()) {
      continue; // A race that crashed may have named anything.
    } else if (event.kind == Kind::dying && dying_at(event.call.object) == never) {
      lives_[event.call.object].dying_at = position;
      lives_[event.call.object].freed_at = (2 * events.size()) - position;
    } else if (event.kind == Kind::freed && freed_at(event.call.object) > position) {
      lives_[event.call.object].freed_at = position;
    }
  }
  events_ = events.size();
}

std::optional<Id> Deaths::leak() const {
  for (Id id = 1; id < end(); ++id) {
    if (lives_[id].mortal && freed_at(id) >= events_) {
      return id;
    }
  }
  return std::nullopt;
}

std::vector<std::size_t> next_drains(std::span<const Event> events) {
  struct Pool {
    std::vector<std::size_t> waiting{};
    std::optional<std::size_t> popped_at_depth{};
  };
  std::vector<std::size_t> drains(events.size(), Deaths::never);
  std::vector<Pool> pools(1);
  std::size_t depth = 0;
  for (std::size_t position = 0; position < events.size(); ++position) {
    const Event &event = events[position];
    if (event.thread != 0) {
      continue; // A racing thread has pools of its own.
    }
    const bool is_call = event.kind == Kind::call;
    depth += event.kind == Kind::dying ? 1 : 0;
    depth -= event.kind == Kind::freed ? 1 : 0;
    if (is_call && event.call.op == Op::push) {
      pools.emplace_back();
    } else if (is_call && event.call.op == Op::pop) {
      pools.back().popped_at_depth = depth;
    } else if (event.kind == Kind::reply && event.call.op == Op::pop) {
      pools.pop_back();
    } else if (is_call) {
      pools.back().waiting.push_back(position);
    }
    if (Pool &pool = pools.back(); pool.popped_at_depth == depth) {
      for (const std::size_t call : pool.waiting) {
        drains[call] = position;
      }
      pool.waiting.clear();
    }
  }
  return drains;
}

} // namespace assoc::kit
