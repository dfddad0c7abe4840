// Thread blocks: the driver plans every call beforehand, and the crew makes them.
#include "driver.hpp"

#include <algorithm>

namespace assoc {

using Kind = Event::Kind;

/// `lost` counts, by id, the references that all the threads together release.
void Driver::plan_thread(std::size_t opener, std::size_t thread,
                         const std::vector<std::uint32_t> &lost) {
  const std::span<const Command> body =
      std::span(trace_->commands).subspan(opener + 1, trace_->last_of(opener) - opener - 1);
  std::vector<Event> &plan = crew_.plan(thread);
  const auto add = [&](std::size_t command, const Call &call) {
    plan.push_back({.thread = static_cast<std::uint8_t>(thread + 1),
                    .command = static_cast<std::uint32_t>(command),
                    .call = call});
  };
  if (has_pools_) {
    add(opener, {.op = Op::push});
  }
  for (std::size_t step = 0; step < body.size(); ++step) {
    // An object is safe to use if the trace outlasts the race with it, or this thread has yet to
    // release it.
    const auto safe = [&](Id id) {
      const auto releases_it = [&](const Command &later) {
        return later.op == Op::release && cast_.lookup(later.object) == id;
      };
      return !cast_[id].is_instance() || cast_[id].held > lost[id] ||
             (cast_[id].held == lost[id] && std::ranges::any_of(body.subspan(step), releases_it));
    };
    command_ = static_cast<std::uint32_t>(opener + 1 + step);
    Call call;
    std::optional<Skip> skip = cast_.resolve(body[step], 0, call);
    if (!skip && !(safe(call.object) && safe(call.value))) {
      skip = Skip::undefined;
    }
    if (skip) {
      record(Kind::skipped, {}, int(*skip));
      continue;
    }
    add(command_, call);
    if (stores_value(call.op) && policy::is_system(call.policy)) {
      system_sets_.push_back(call);
    }
  }
  if (has_pools_) {
    add(opener, {.op = Op::pop});
  }
}

/// Runs the thread blocks that stand together from `index`, and gives the index of their last line.
std::size_t Driver::run_threads(std::size_t index) {
  const std::vector<Command> &commands = trace_->commands;
  std::vector<std::uint32_t> lost(cast_.end());
  std::size_t end = index;
  while (end < commands.size() && commands[end].op == Op::thread) {
    for (const std::size_t last = trace_->last_of(end); end <= last; ++end) {
      lost[cast_.lookup(commands[end].object)] += commands[end].op == Op::release ? 1 : 0;
    }
  }
  std::size_t threads = 0;
  for (std::size_t opener = index; opener < end; opener = trace_->last_of(opener) + 1) {
    plan_thread(opener, threads++, lost);
  }
  command_ = static_cast<std::uint32_t>(index);
  record(Kind::race);
  for (const Event &event : crew_.race(threads)) {
    if (event.kind == Kind::call && event.call.op == Op::release) {
      cast_[event.call.object].held -= cast_[event.call.object].held > 0 ? 1 : 0;
    }
    if (event.kind == Kind::destruct || event.kind == Kind::notice) {
      continue;
    }
    const bool is_death = event.kind == Kind::dying || event.kind == Kind::freed;
    if (!is_death || note_life(static_cast<Callback>(event.kind), event.call.key)) {
      record(event);
    }
  }
  return end - 1;
}

} // namespace assoc
