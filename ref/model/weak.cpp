// Weak references. A slot that is not in the map is nil.
#include "model.hpp"

namespace assoc::model {

using enum Rule;

void Model::point(Slot slot, Id object) {
  if (const auto old = weak_.find(slot); old != weak_.end()) {
    Object &target = objects_[old->second];
    weak_targets_ -= --target.weak_slots == 0 && target.life != Life::freed ? 1 : 0;
    weak_.erase(old);
  }
  if (object != nil) {
    weak_[slot] = object;
    weak_targets_ += objects_[object].weak_slots++ == 0 ? 1 : 0;
    reaches(Quantity::weak_slots, objects_[object].weak_slots);
    reaches(Quantity::weak_targets, weak_targets_);
  }
}

Id Model::live_target(Slot slot) const {
  const auto found = weak_.find(slot);
  return found != weak_.end() && objects_[found->second].life == Life::alive ? found->second : nil;
}

void Model::store_weak(Slot slot, Id object) {
  follows(objects_[object].life == Life::alive ? WEAK_1 : WEAK_3, object);
  follows_if(racing(), THREAD_7, object);
  point(slot, object);
}

Id Model::load_weak(Slot slot) {
  const Id stored = weak_.contains(slot) ? weak_.at(slot) : nil;
  const Id loaded = live_target(slot);
  follows(loaded == stored ? WEAK_1 : WEAK_2, stored);
  follows_if(racing(), THREAD_7, stored);
  if (loaded != nil) { // A load takes a reference, which in a race may turn out to be the last.
    retain(loaded);
    release(loaded);
  }
  return loaded;
}

void Model::copy_weak(Slot slot, Slot source) {
  follows(WEAK_4, live_target(source));
  point(slot, live_target(source));
}

void Model::move_weak(Slot slot, Slot source) {
  const Id target = live_target(source);
  follows(WEAK_5, target);
  point(source, nil);
  point(slot, target);
}

void Model::destroy_weak(Slot slot) {
  follows(WEAK_6, live_target(slot));
  point(slot, nil);
}

} // namespace assoc::model
