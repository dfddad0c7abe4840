// Set, get, remove and the optional calls, and their part in dealloc.
#include "model.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace assoc::model {

using enum Rule;
using Phase = Object::Phase;

Rule rule_against_locks(UserCode code) {
  if (code == UserCode::dealloc) {
    return OBJECT_3;
  }
  return code == UserCode::copy ? SET_8 : NOTICE_2;
}

Outcome Model::set(Id owner, Key key, Id value, Policy policy) {
  use_owner(owner, value, true);
  use_key(owner, key, value);
  follows_if(racing(), value == nil || policy::is_atomic(policy) ? THREAD_1 : THREAD_4, owner);
  if (refuses(owner, value, policy)) {
    return Outcome::refused;
  }
  const Entry old = entry(owner, key);
  follows_if(old.holds && old.value == value && policy::holds(policy), SET_5, owner, value);
  store(owner, key, value == nil, acquire(owner, value, policy));
  return Outcome::done;
}

Id Model::get(Id owner, Key key) {
  use_owner(owner, nil, false);
  use_key(owner, key, nil);
  const Entry found = entry(owner, key);
  if (found.value == nil) {
    follows_if(racing(), THREAD_1, owner);
    follows(GET_2, owner);
    return nil;
  }
  follows_if(racing(), found.atomic ? THREAD_2 : THREAD_4, owner, found.value);
  follows(found.atomic ? GET_3 : GET_4, owner, found.value);
  follows(GET_1, owner, found.value);
  if (found.atomic ||
      (objects_[found.value].life == Life::alive && program_->autoreleases_anyway(found.value))) {
    keep_alive(found.value);
  }
  return pointee(owner, found.value);
}

void Model::remove(Id owner) {
  use_owner(owner, nil, true);
  follows_if(racing(), THREAD_5, owner);
  follows_if(!objects_[owner].entries.empty(), REMOVE_1, owner);
  std::vector<Id> batch = detach(owner, false);
  ++objects_[owner].removes_releasing;
  release_all(batch, REMOVE_1, owner);
  --objects_[owner].removes_releasing;
}

void Model::release_entries(Id owner) {
  if (owner == nil) {
    return;
  }
  objects_[owner].phase = Phase::values;
  for (std::size_t round = 1; !objects_[owner].entries.empty(); ++round) {
    reaches(Quantity::teardown_rounds, round);
    std::vector<Id> ordinary = detach(owner, false);
    std::vector<Id> system = detach(owner, true);
    follows_if(!system.empty(), SYSTEM_2, owner);
    release_all(ordinary, DEALLOC_1, owner);
    release_all(system, DEALLOC_1, owner);
  }
}

Outcome Model::compare_and_set(Id owner, Key key, Id expected, Id value, Policy policy) {
  use_owner(owner, value, true);
  use_key(owner, key, value);
  follows_if(racing(), THREAD_6, owner);
  follows(EXTRA_1, owner, value);
  if (refuses(owner, value, policy)) {
    return Outcome::refused;
  }
  const Entry fresh = acquire(owner, value, policy);
  const Id stored = entry(owner, key).value;
  if (!compares_equal(owner, stored, expected)) {
    drop(owner, fresh);
    return Outcome::mismatch;
  }
  store(owner, key, value == nil, fresh);
  return Outcome::done;
}

Outcome Model::get_or_create(Id owner, Key key, Id candidate, Policy policy, Id &result) {
  use_owner(owner, candidate, true);
  follows_if(racing(), THREAD_6, owner);
  follows(EXTRA_2, owner, candidate);
  if (refuses(owner, candidate, policy) || !policy::holds(policy)) {
    return Outcome::refused;
  }
  if (result = get(owner, key); result != nil) {
    return Outcome::done;
  }
  use_key(owner, key, candidate);
  retain(candidate);
  const Entry fresh = acquire(owner, candidate, policy);
  const Entry rival = entry(owner, key);
  const Entry winner = rival.value != nil ? rival : fresh;
  follows_if(winner.value != nil, winner.atomic ? GET_3 : GET_4, owner, winner.value);
  if (winner.atomic) {
    keep_alive(winner.value);
  }
  rival.value != nil ? drop(owner, fresh) : store(owner, key, false, fresh);
  release(candidate);
  result = pointee(owner, winner.value);
  return Outcome::done;
}

std::vector<Key> Model::list(Id owner) {
  use_owner(owner, nil, false);
  follows_if(racing(), THREAD_6, owner);
  follows(EXTRA_3, owner);
  std::vector<Key> keys;
  for (const auto &[key, held] : objects_[owner].entries) {
    if (held.value != nil && !held.system) {
      keys.push_back(key);
    }
  }
  return keys;
}

Id Model::get_retained(Id owner, Key key) {
  use_owner(owner, nil, false);
  use_key(owner, key, nil);
  const Entry found = entry(owner, key);
  follows_if(racing(), THREAD_6, owner);
  follows(EXTRA_4, owner, found.value);
  if (!found.holds) {
    return nil;
  }
  keep_alive(found.value);
  return found.value;
}

/// The rules that say what kinds of object can be owners, and when.
void Model::use_owner(Id owner, Id value, bool changes) {
  const Object &used = objects_[owner];
  const bool is_first = value != nil && used.entries.empty();
  calls_back(owner);
  if (owner == nil) {
    follows(value == nil ? OWNER_1 : REFUSE_1, nil, value);
    return;
  }
  follows_if(addresses_.is_shared(owner), DEALLOC_8, owner, value);
  follows_if(!used.is_counted(), OWNER_3, owner, value);
  follows_if(used.kind == ObjectKind::tagged || objects_[value].kind == ObjectKind::tagged, OWNER_4,
             owner, value);
  follows_if(used.sets_releasing > 0, changes ? SET_7 : SET_6, owner, value);
  follows_if(used.removes_releasing > 0, changes ? REMOVE_3 : REMOVE_2, owner, value);
  follows_if(used.phase == Phase::body, is_first ? DEALLOC_5 : DEALLOC_2, owner, value);
  follows_if(used.phase == Phase::destructor, is_first ? DEALLOC_6 : DEALLOC_3, owner, value);
  follows_if(used.phase == Phase::values, value != nil ? DEALLOC_7 : DEALLOC_4, owner, value);
}

/// The rules that say that no key is special.
void Model::use_key(Id owner, Key key, Id value) {
  const auto &entries = objects_[owner].entries;
  const auto is_nearly_the_same = [&](const auto &other) {
    const Key difference = other.first ^ key;
    return std::has_single_bit(difference) || (difference != 0 && std::uint32_t(difference) == 0);
  };
  follows_if(key == 0, KEY_1, owner, value);
  // Hash tables take their markers from the top of the address space, 32-bit ones included.
  follows_if(static_cast<std::uint32_t>(key) >= 0xffff0000, KEY_3, owner, value);
  if (entries.size() + (value != nil ? 1 : 0) > 10) {
    follows(KEY_2, owner, value);
  } else {
    follows_if(std::ranges::any_of(entries, is_nearly_the_same), KEY_4, owner, value);
  }
}

bool Model::refuses(Id owner, Id value, Policy policy) {
  follows_if(policy::is_system(policy), SYSTEM_1, owner, value);
  if (owner == nil) {
    return value != nil;
  }
  const bool forbidden = objects_[objects_[owner].its_class].forbids_instances;
  follows_if(forbidden, REFUSE_2, owner, value);
  follows_if(!policy::is_known(policy), REFUSE_3, owner, value);
  return forbidden || !policy::is_known(policy);
}

Entry Model::entry(Id owner, Key key) const {
  const auto &entries = objects_[owner].entries;
  const auto found = entries.find(key);
  return found == entries.end() ? Entry{} : found->second;
}

/// Takes in the allocator's choice, if a pointer dangles. True if it does.
bool Model::dangles(Id owner, Id value) {
  if (objects_[value].life != Life::freed) {
    return false;
  }
  follows(SET_1, owner, value);
  const Id heir = program_->heir_of(value);
  if (addresses_.could_share(value, heir) && objects_[heir].kind != ObjectKind::tagged) {
    addresses_.share(value, heir);
  }
  return true;
}

/// The object that a stored pointer now leads to.
Id Model::pointee(Id owner, Id value) {
  return dangles(owner, value) ? addresses_.look_at(value) : value;
}

bool Model::compares_equal(Id owner, Id stored, Id expected) {
  if (dangles(owner, stored)) {
    addresses_.keep_apart(stored, expected);
  }
  return addresses_.same(stored, expected);
}

Entry Model::acquire(Id owner, Id value, Policy policy) {
  if (value == nil) {
    return {};
  }
  if (policy::copies(policy)) {
    follows(SET_3, owner, value);
    const Id original = value;
    const Callout outer = std::exchange(callout_, {SET_8, owner});
    value = program_->copy(original);
    callout_ = outer;
    value == objects_.size() ? make() : retain(value);
    follows(value == nil || value == original ? SET_10 : SET_3, owner, value);
  } else if (policy::holds(policy)) {
    follows(SET_2, owner, value);
    follows_if(!objects_[value].is_counted(), OWNER_6, owner, value);
    retain(value);
  } else {
    follows(SET_1, owner, value);
  }
  return {.value = value,
          .holds = value != nil && policy::holds(policy),
          .atomic = value != nil && policy::is_atomic(policy),
          .system = policy::is_system(policy)};
}

/// The entry changes, then the notice runs, and the old value is released last.
void Model::store(Id owner, Key key, bool erase, Entry fresh) {
  auto &entries = objects_[owner].entries;
  const Entry old = entry(owner, key);
  const bool is_first = entries.empty() && !erase;
  if (erase) {
    follows(SET_9, owner, old.value);
    count_erased(owner, entries.erase(key));
  } else {
    follows_if(entries.contains(key), SET_4, owner, old.value);
    follows_if(old.value == fresh.value && old.holds && fresh.holds, SET_5, owner, old.value);
    entries[key] = fresh;
    reaches(Quantity::keys, entries.size());
  }
  follows_if(!erase && objects_[owner].awaits_notice, NOTICE_1, owner, fresh.value);
  if (is_first) {
    reaches(Quantity::owners, ++owners_);
    const Callout outer = std::exchange(callout_, {NOTICE_2, owner});
    program_->notice(owner);
    callout_ = outer;
  }
  drop(owner, old);
}

void Model::drop(Id owner, Entry entry) {
  if (entry.holds) {
    const Callout outer = std::exchange(callout_, {OBJECT_3, owner});
    ++objects_[owner].sets_releasing;
    release(entry.value);
    --objects_[owner].sets_releasing;
    callout_ = outer;
  }
}

/// Erases the system entries or the ordinary ones, and gives the values that they held.
std::vector<Id> Model::detach(Id owner, bool system) {
  std::vector<Id> held;
  count_erased(owner, std::erase_if(objects_[owner].entries, [&](const auto &keyed) {
                 if (keyed.second.system == system && keyed.second.holds) {
                   held.push_back(keyed.second.value);
                 }
                 return keyed.second.system == system;
               }));
  return held;
}

void Model::count_erased(Id owner, std::size_t erased) {
  reaches(Quantity::erasures, erasures_ += erased);
  owners_ -= erased > 0 && objects_[owner].entries.empty() ? 1 : 0;
}

} // namespace assoc::model
