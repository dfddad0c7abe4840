// The end of a trace: the driver lets go of everything, so that any object left is a leak.
#include "driver.hpp"

#include <utility>

namespace assoc::kit {

void Driver::wind_down() {
  const std::uint32_t outer = std::exchange(command_, Event::no_command);
  // Hooks may take new references, and fill the pool again.
  std::size_t hooks_before = 0;
  do {
    hooks_before = hooks_run_;
    pop_pools_to(0);
    push_pool();
    release_held(1);
  } while (hooks_run_ != hooks_before && running());

  hooks_muted_ = true;
  clear_survivors();
  dispose_of_classes();
  pop_pools_to(0);
  command_ = outer;
}

void Driver::release_held(Id first) {
  for (Id id = first; id < objects_.end(); ++id) {
    while (objects_[id].held > 0) {
      --objects_[id].held;
      make_call({.op = Op::release, .object = id});
    }
  }
}

// What is left is immortal, or in a retain cycle, or held by one of those.
void Driver::clear_survivors() {
  const auto clear = [&](const Call &call) {
    if (call.object == nil || objects_[call.object].life != Life::alive) {
      return;
    }
    const bool mortal = objects_[call.object].is_instance();
    if (mortal) {
      make_call({.op = Op::retain, .object = call.object});
      if (objects_[call.object].its_class != nil && call.op == Op::set &&
          capabilities_.has(Capability::class_change)) {
        make_call({.op = Op::reclass, .object = call.object}); // Its class may forbid sets by now.
      }
    }
    make_call(call);
    if (mortal) {
      make_call({.op = Op::release, .object = call.object});
    }
  };
  for (Id id = 1; id < objects_.end(); ++id) {
    clear({.op = Op::remove, .object = id});
  }
  for (const Call &set : system_sets_) {
    clear({.op = Op::set, .object = set.object, .key = set.key});
  }
}

// No entry holds a class by now, and no pool does, since no hook has run since the last pop.
void Driver::dispose_of_classes() {
  for (Id id = objects_.end(); id-- > 1;) {
    if (objects_[id].is_live_class() && objects_[id].dependents == 0) {
      dispose(id);
    }
  }
}

} // namespace assoc::kit
