// The end of a trace: the driver lets go of everything, so that any object left is a leak.
#include "driver.hpp"

namespace assoc {

void Driver::wind_down() {
  // Hooks may take new references, and fill the pool again.
  std::size_t hooks_before = 0;
  do {
    hooks_before = hooks_run_;
    pop_pools_to(0);
    push_pool();
    release_held();
  } while (hooks_run_ != hooks_before && running());

  hooks_muted_ = true;
  clear_survivors();
  pop_pools_to(0);

  for (std::uint32_t index = 0; index < reached_.size(); ++index) {
    if (!reached_[index] && trace_->commands[index].expects()) {
      record({.kind = Event::Kind::unreached, .command = index});
    }
  }
}

void Driver::release_held() {
  for (Id id = 1; id < cast_.end(); ++id) {
    while (cast_[id].held > 0) {
      --cast_[id].held;
      make_call({.op = Op::release, .object = id});
    }
  }
}

// What is left is immortal, or in a retain cycle, or held by one of those.
void Driver::clear_survivors() {
  const auto clear = [&](const Call &call) {
    if (call.object == nil || cast_[call.object].life != Life::alive) {
      return;
    }
    const bool mortal = cast_[call.object].is_instance();
    if (mortal) {
      make_call({.op = Op::retain, .object = call.object});
      if (cast_[call.object].its_class != nil && call.op == Op::set && can_reclass_) {
        make_call({.op = Op::reclass, .object = call.object}); // Its class may forbid sets by now.
      }
    }
    make_call(call);
    if (mortal) {
      make_call({.op = Op::release, .object = call.object});
    }
  };
  for (Id id = 1; id < cast_.end(); ++id) {
    clear({.op = Op::remove, .object = id});
  }
  for (const Call &set : system_sets_) {
    clear({.op = Op::set, .object = set.object, .key = set.key});
  }
  for (Id id = cast_.end(); id-- > 1;) {
    if (cast_[id].made_by == Op::make_class && cast_[id].life == Life::alive &&
        cast_[id].dependents == 0) {
      dispose(id);
    }
  }
}

} // namespace assoc
