#include "model.hpp"

#include <set>

namespace assoc::model {
namespace {

constexpr Policy assign = 0;
constexpr Policy retain_nonatomic = 1;
constexpr Policy copy_nonatomic = 3;
constexpr Policy retain_atomic = 0x301;
constexpr Policy copy_atomic = 0x303;
constexpr Policy system_flag = 0x10000;

Policy base_of(Policy policy) { return policy >= system_flag ? policy - system_flag : policy; }

} // namespace

Id Program::take_next(std::vector<Id> &batch, std::size_t /*first_new*/) {
  const Id last = batch.back();
  batch.pop_back();
  return last;
}

void Model::make(Id object, Id its_class) { objects_[object].its_class = its_class; } // DEALLOC-8

void Model::make_tagged(Id object) { objects_[object].life = Life::immortal; } // OWNER-4

void Model::make_class(Id object, Id superclass, bool forbids) {
  objects_[object].life = Life::immortal; // OWNER-3
  objects_[object].forbids_instances = forbids || objects_.at(superclass).forbids_instances;
}

void Model::make_metaclass(Id object, Id of_class) {
  objects_[object].life = Life::immortal;
  objects_.at(of_class).metaclass = object;
}

void Model::change_class(Id object, Id its_class) { objects_.at(object).its_class = its_class; }

void Model::dispose(Id class_object) { // OWNER-5
  const Object &disposed = objects_.at(class_object);
  while (!disposed.entries.empty() || !objects_.at(disposed.metaclass).entries.empty()) {
    release_entries(class_object);
    release_entries(disposed.metaclass);
  }
}

void Model::retain(Id object) {
  if (Object &retained = objects_.at(object); retained.life == Life::alive) { // OBJECT-2
    ++retained.references;
  }
}

void Model::release(Id object) {
  Object &released = objects_.at(object);
  if (released.life != Life::alive || --released.references > 0) { // OBJECT-1, OBJECT-2
    return;
  }
  released.life = Life::dying;
  program_->dying(object);    // DEALLOC-2
  program_->destruct(object); // DEALLOC-3
  release_entries(object);    // DEALLOC-1, DEALLOC-5, DEALLOC-6
  released.life = Life::freed;
  program_->freed(object);
}

void Model::push() { pools_[pools_.size()]; }

void Model::pop() {
  const std::size_t depth = pools_.size() - 1;
  release_all(pools_.at(depth));
  pools_.erase(depth);
}

void Model::store_weak(Key slot, Id object) { weak_[slot] = object; } // WEAK-1

Id Model::load_weak(Key slot) const {
  const Id target = weak_target(slot);
  const Life life = objects_.at(target).life;
  return life == Life::dying || life == Life::freed ? nil : target; // WEAK-2, WEAK-3
}

Outcome Model::set(Id owner, Key key, Id value, Policy policy) {
  if (refuses(owner, value, policy)) {
    return Outcome::refused;
  }
  store(owner, key, value == nil, acquire(value, policy)); // SET-5, SET-8
  return Outcome::done;
}

Id Model::get(Id owner, Key key) {
  const Entry found = entry(owner, key); // GET-1, GET-2, OWNER-1
  if (found.atomic || (found.value != nil && program_->autoreleases_anyway(found.value))) {
    autorelease(found.value); // GET-3, GET-4
  }
  return found.value;
}

void Model::remove(Id owner) {
  std::vector<Id> batch = detach(owner, false); // REMOVE-2, SYSTEM-1
  release_all(batch);                           // REMOVE-1, REMOVE-3
}

Outcome Model::compare_and_set(Id owner, Key key, Id expected, Id value, Policy policy) { // EXTRA-1
  if (refuses(owner, value, policy)) {
    return Outcome::refused;
  }
  const Entry fresh = acquire(value, policy);
  if (entry(owner, key).value != expected) {
    drop(fresh);
    return Outcome::mismatch;
  }
  store(owner, key, value == nil, fresh);
  return Outcome::done;
}

Outcome Model::get_or_create(Id owner, Key key, Id candidate, Policy policy,
                             Id &result) { // EXTRA-2
  if (refuses(owner, candidate, policy) || base_of(policy) == assign) {
    return Outcome::refused;
  }
  if (result = get(owner, key); result != nil) {
    return Outcome::done;
  }
  retain(candidate);
  const Entry fresh = acquire(candidate, policy);
  const Entry rival = entry(owner, key);
  const Entry winner = rival.value != nil ? rival : fresh;
  if (winner.atomic) {
    autorelease(winner.value);
  }
  rival.value != nil ? drop(fresh) : store(owner, key, false, fresh);
  release(candidate);
  result = winner.value;
  return Outcome::done;
}

std::vector<Key> Model::list(Id owner) const { // EXTRA-3
  std::vector<Key> keys;
  for (const auto &[key, held] : objects_.at(owner).entries) {
    if (held.value != nil && !held.system) {
      keys.push_back(key);
    }
  }
  return keys;
}

Entry Model::entry(Id owner, Key key) const {
  const auto &entries = objects_.at(owner).entries; // KEY-1, KEY-2, KEY-3
  const auto found = entries.find(key);
  return found == entries.end() ? Entry{} : found->second;
}

Id Model::weak_target(Key slot) const { return weak_.contains(slot) ? weak_.at(slot) : nil; }

bool Model::forbids(Id owner) const {
  return objects_.at(objects_.at(owner).its_class).forbids_instances;
}

bool Model::is_known(Policy policy) {
  static const std::set<Policy> known{assign, retain_nonatomic, copy_nonatomic, retain_atomic,
                                      copy_atomic};
  return known.contains(base_of(policy));
}

bool Model::refuses(Id owner, Id value, Policy policy) const {
  if (owner == nil) {
    return value != nil; // REFUSE-1, OWNER-1
  }
  return forbids(owner) || !is_known(policy); // REFUSE-2, REFUSE-3
}

Entry Model::acquire(Id value, Policy policy) {
  const Policy base = base_of(policy);
  if (value != nil && (base == copy_nonatomic || base == copy_atomic)) {
    value = program_->copy(value); // SET-3, SET-10
    objects_.contains(value) ? retain(value) : make(value, nil);
  } else if (base != assign) { // SET-1
    retain(value);             // SET-2
  }
  return {.value = value,
          .holds = value != nil && base != assign,
          .atomic = value != nil && (base == retain_atomic || base == copy_atomic),
          .system = policy != base};
}

void Model::store(Id owner, Key key, bool erase, Entry fresh) {
  auto &entries = objects_.at(owner).entries;
  const Entry old = entry(owner, key);
  const bool first = entries.empty() && !erase;
  if (erase) {
    entries.erase(key); // SET-9
  } else {
    entries[key] = fresh; // SET-6
  }
  if (first) {
    program_->notice(owner); // NOTICE-1, NOTICE-2
  }
  drop(old); // SET-4, SET-7, SET-11
}

void Model::drop(Entry entry) {
  if (entry.holds) {
    release(entry.value);
  }
}

void Model::autorelease(Id value) {
  retain(value);
  pools_.rbegin()->second.push_back(value);
}

std::vector<Id> Model::detach(Id owner, bool system) {
  std::vector<Id> held;
  std::erase_if(objects_.at(owner).entries, [&](const auto &keyed) {
    if (keyed.second.system == system && keyed.second.holds) {
      held.push_back(keyed.second.value);
    }
    return keyed.second.system == system;
  });
  return held;
}

void Model::release_all(std::vector<Id> &batch) {
  for (std::size_t seen = 0; !batch.empty();) {
    const Id value = program_->take_next(batch, seen);
    seen = batch.size();
    release(value);
  }
}

void Model::release_entries(Id owner) {
  while (!objects_.at(owner).entries.empty()) {      // DEALLOC-7
    std::vector<Id> ordinary = detach(owner, false); // DEALLOC-4
    std::vector<Id> system = detach(owner, true);
    release_all(ordinary);
    release_all(system); // SYSTEM-2
  }
}

} // namespace assoc::model
