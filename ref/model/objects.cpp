// Objects, classes, their lives, and pools.
#include "model.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace assoc::model {

using enum Rule;

Id Program::take_next(std::vector<Id> &batch, std::size_t /*first_new*/) {
  const Id last = batch.back();
  batch.pop_back();
  return last;
}

Model::Model(Program &program, bool has_pools, std::size_t objects_to_come)
    : program_(&program), has_pools_(has_pools) {
  objects_.reserve(objects_to_come);
  add_object(ObjectKind::nothing, nil);
}

void Model::follows_if(bool applies, Rule rule, Id owner, Id value) {
  if (applies) {
    follows(rule, owner, value);
  }
}

/// A call that may take one of the runtime's locks, perhaps from user code that the runtime ran.
void Model::calls_back(Id object) {
  follows_if(callout_.rule != none, callout_.rule, callout_.owner, object);
}

void Model::reaches(Quantity quantity, std::size_t amount) {
  std::uint32_t &peak = peaks_[static_cast<std::size_t>(quantity)];
  peak = std::max(peak, static_cast<std::uint32_t>(amount));
}

Id Model::add_object(ObjectKind kind, Id its_class) {
  const auto id = static_cast<Id>(objects_.size());
  objects_.emplace_back().kind = kind;
  objects_[id].its_class = its_class;
  addresses_.add();
  reaches(Quantity::objects, id);
  return id;
}

void Model::make(Id its_class, Id at) {
  const Id made = add_object(ObjectKind::instance, its_class);
  if (at != nil) {
    addresses_.share(at, made);
  }
}

void Model::make_tagged() { add_object(ObjectKind::tagged, nil); }

void Model::make_class(Id superclass, bool forbids) {
  calls_back(nil);
  const Id made = add_object(ObjectKind::plain_class, nil);
  objects_[made].forbids_instances = forbids || objects_[superclass].forbids_instances;
}

void Model::make_metaclass(Id of_class) {
  const Id made = add_object(ObjectKind::metaclass, nil);
  objects_[of_class].metaclass = made;
}

void Model::change_class(Id object, Id its_class) {
  calls_back(object);
  follows(OWNER_2, object);
  objects_[object].its_class = its_class;
}

void Model::dispose(Id class_object) {
  calls_back(class_object);
  follows(OWNER_3, class_object);
  const Id metaclass = objects_[class_object].metaclass;
  follows_if(objects_[class_object].is_releasing() || objects_[metaclass].is_releasing(), SET_11,
             class_object);
  while (!objects_[class_object].entries.empty() || !objects_[metaclass].entries.empty()) {
    for (const Id owner : {class_object, metaclass}) {
      follows_if(!objects_[owner].entries.empty(), OWNER_5, owner);
      release_entries(owner);
    }
  }
  free(class_object);
  if (metaclass != nil) {
    free(metaclass);
  }
}

void Model::use_address_as_key(Id object) { follows(KEY_5, object); }

void Model::await_destructor(Id object) {
  // If its values are going it is too late, unless the runtime has the order wrong.
  follows_if(objects_[object].phase == Object::Phase::values, DEALLOC_3, object);
  objects_[object].awaits_destructor = true;
}

void Model::retain(Id object) {
  Object &retained = objects_[object];
  follows_if(retained.life != Life::alive, OBJECT_2, object);
  follows_if(racing(), THREAD_3, nil, object);
  if (retained.is_live_instance()) {
    reaches(Quantity::references, ++retained.references);
  }
}

void Model::release(Id object) {
  if (racing()) {
    follows(THREAD_3, nil, object);
    program_->release_later(object);
    return;
  }
  if (!drop_reference(object)) {
    return;
  }
  reaches(Quantity::nested_deallocs, ++deallocs_);
  // Any runtime has the stack for a shorter chain.
  follows_if(deallocs_ == 2'001, MEMORY_3, nil, object);
  objects_[object].phase = Object::Phase::body;
  program_->dying(object);
  objects_[object].phase = Object::Phase::destructor;
  follows_if(objects_[object].awaits_destructor && !objects_[object].entries.empty(), DEALLOC_3,
             object);
  program_->destruct(object);
  release_entries(object);
  free(object);
  --deallocs_;
  program_->freed(object);
}

bool Model::drop_reference(Id object) {
  Object &released = objects_[object];
  follows_if(released.life != Life::alive, OBJECT_2, object);
  if (!released.is_live_instance() || --released.references > 0) {
    return false;
  }
  follows(OBJECT_1, nil, object);
  follows_if(released.is_releasing(), SET_11, object);
  released.life = Life::dying;
  return true;
}

void Model::free(Id object) {
  assert(objects_[object].entries.empty());
  objects_[object].life = Life::freed;
  weak_targets_ -= objects_[object].weak_slots > 0 ? 1 : 0;
  addresses_.vacate(object);
}

/// In any order, each to its end. The batch may grow meanwhile.
void Model::release_all(std::vector<Id> &batch, Rule rule, Id owner) {
  const Callout outer = std::exchange(callout_, {OBJECT_3, owner});
  for (std::size_t seen = 0; !batch.empty();) {
    const Id value = program_->take_next(batch, seen);
    seen = batch.size();
    follows(rule, owner, value);
    release(value);
  }
  callout_ = outer;
}

void Model::push() {
  pools_[thread_].emplace_back();
  reaches(Quantity::pool_depth, pools_[thread_].size());
}

void Model::pop() {
  Pools &pools = pools_[thread_];
  const std::size_t depth = pools.size();
  if (!pools.back().empty()) {
    popping_.insert(depth);
    for (std::size_t seen = 0; !pools.back().empty();) {
      const Id value = program_->take_next(pools.back(), seen);
      seen = pools.back().size();
      --pool_entries_;
      follows(POOL_1, nil, value);
      release(value);
    }
    popping_.erase(depth);
  }
  assert(pools.size() == depth);
  pools.pop_back();
}

void Model::autorelease(Id object) {
  follows(POOL_3, nil, object);
  add_to_pool(object);
}

void Model::add_to_pool(Id object) {
  Pools &pools = pools_[thread_];
  follows_if(popping_.contains(pools.size()), POOL_2, nil, object);
  pools.back().push_back(object);
  reaches(Quantity::pool_entries, ++pool_entries_);
}

/// Until the current pool is popped or, if there are no pools, until the call ends.
void Model::keep_alive(Id value) {
  retain(value);
  has_pools_ ? add_to_pool(value) : release(value);
}

} // namespace assoc::model
