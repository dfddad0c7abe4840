// What a port reports, and the hooks that it sets off.
#include "driver.hpp"

#include <fmt/format.h>

#include <utility>

namespace assoc::kit {

using Kind = Event::Kind;

std::uint32_t Driver::first_hook(Callback callback, Id id) const {
  return id < armed_.size() ? armed_[id].at(static_cast<std::size_t>(callback)).first : 0;
}

std::uint32_t Driver::take_hooks(Callback callback, Id id) {
  return first_hook(callback, id) == 0
             ? 0
             : std::exchange(armed_[id][static_cast<std::size_t>(callback)], {}).first;
}

void Driver::arm(std::size_t index, Round round) {
  const Command &command = trace_->commands[index];
  const Id id = objects_.lookup(command.object, round);
  if (id == nil || objects_[id].life == Life::freed) {
    skip(Skip::absent);
    return;
  }
  const auto added = static_cast<std::uint32_t>(hooks_.size());
  hooks_.push_back({command_, 0, round});
  armed_.resize(std::max<std::size_t>(armed_.size(), id + 1));
  HookList &list = armed_[id].at(static_cast<std::size_t>(command.hook));
  (list.first == 0 ? list.first : hooks_[list.last].next) = added;
  list.last = added;
  record(Kind::armed, {.object = id}, int(command.hook));
}

void Driver::run_hooks(Callback callback, Id id) {
  for (std::uint32_t hook = take_hooks(callback, id); hook != 0 && !hooks_muted_;
       hook = hooks_[hook].next) {
    ++hooks_run_;
    if (++hook_depth_ > limits::hook_depth) {
      stop(Stop::past_limit, fmt::format("hooks may nest at most {} deep", limits::hook_depth));
    }
    const std::size_t outer = std::exchange(outer_pools_, pools_);
    run_block(hooks_[hook].command + 1, hooks_[hook].round);
    pop_pools_to(outer_pools_);
    outer_pools_ = outer;
    --hook_depth_;
  }
}

bool Driver::is_well_formed(Callback callback, std::uint64_t subject) {
  if (callback == Callback::unknown ||
      (callback != Callback::listed && (subject == nil || subject >= objects_.end()))) {
    stop(Stop::garbage, fmt::format("the port reported an unknown event or object ({})", subject));
  }
  return running();
}

/// Unless a hook waits for it, a runtime may skip or move a destructor or a notice.
bool Driver::is_unobserved(Callback callback, Id id) const {
  return (callback == Callback::destruct || callback == Callback::notice) &&
         first_hook(callback, id) == 0;
}

/// False if the event leaves no sound way to go on.
bool Driver::note_life(Kind kind, Id id) {
  if (kind != Kind::dying && kind != Kind::freed) {
    return true;
  }
  if (!objects_[id].is_instance() ||
      objects_[id].life != (kind == Kind::dying ? Life::alive : Life::dying)) {
    return false;
  }
  kind == Kind::dying ? void(objects_[id].life = Life::dying) : objects_.mark_freed(id);
  return true;
}

Id Driver::report(Callback callback, std::uint64_t subject) {
  if (RaceRunner::is_racing()) {
    return report_in_race(callback, subject);
  }
  if (!is_well_formed(callback, subject)) {
    return nil;
  }
  // Between two deaths there can be a chain of deallocs, or a list of every key ever set.
  callbacks_in_a_row_ = callback == Callback::freed ? 0 : callbacks_in_a_row_ + 1;
  if (callbacks_in_a_row_ > (4 * limits::dealloc_depth) + stores_) {
    stop(Stop::flood, "the port reported events without end");
  }
  const Kind kind = kind_of(callback);
  const auto id = static_cast<Id>(subject);
  if (kind == Kind::listed || is_unobserved(callback, id)) {
    kind == Kind::listed ? record(kind, {.key = subject}) : options_.heartbeat->beat();
    return nil;
  }
  record(kind, {.object = id});
  if (!note_life(kind, id)) {
    stop(Stop::impossible, "the port reported an impossible death");
  }
  if (kind == Kind::freed || !running()) {
    --dealloc_depth_;
    return nil;
  }
  if (kind == Kind::dying && ++dealloc_depth_ > limits::dealloc_depth) {
    stop(Stop::past_limit, fmt::format("deallocs may nest at most {} deep", limits::dealloc_depth));
  }
  run_hooks(callback, id);
  if (kind != Kind::copy) {
    return nil;
  }
  const Copies copies = objects_[id].copies;
  const Id unless_fresh = copies == Copies::self ? id : nil;
  const Id copy = copies == Copies::fresh ? objects_.end() : unless_fresh;
  objects_.add_copy(id, copy);
  record(Kind::copied, {.object = id}, copy);
  return copy;
}

} // namespace assoc::kit
