#include "object_table.hpp"

#include <algorithm>
#include <bit>

namespace assoc::kit {
namespace {

using model::ObjectKind;

ObjectKind kind_made_by(Op op) {
  if (op == Op::make_class || op == Op::make_metaclass) {
    return op == Op::make_class ? ObjectKind::plain_class : ObjectKind::metaclass;
  }
  return op == Op::make_tagged ? ObjectKind::tagged : ObjectKind::instance;
}

/// Clearing keeps the buckets, and would take as long after a small trace as after a large one.
template <class Table> void forget(Table &table) {
  if (!table.empty()) {
    table = Table();
  }
}

} // namespace

ObjectTable::ObjectTable(bool has_wide_keys, std::uint32_t layout)
    : key_mask_(has_wide_keys ? UINT64_MAX : UINT32_MAX),
      first_key_(0x10000000 + (std::uint64_t{layout} * 0x9e370)) {}

void ObjectTable::start(const Trace &trace) {
  trace_ = &trace;
  literal_keys_.clear();
  for (const Command &command : trace.commands) {
    if (command.key.kind == Key::Kind::literal && command.key.number != 0) {
      literal_keys_.push_back(command.key.number & UINT32_MAX);
    }
  }
  std::ranges::sort(literal_keys_);
}

void ObjectTable::restart() {
  objects_.assign(1, {});
  latest_.assign(trace_->names.size(), nil);
  forget(by_round_);
  forget(copies_);
  forget(addresses_);
  forget(slots_);
  for (auto &rounds : keys_) {
    rounds.clear();
  }
  next_key_ = first_key_;
}

Id ObjectTable::lookup(Name name, Round round) const {
  const auto nth_of = [](const auto &lists, auto which, std::size_t index) {
    const auto found = lists.find(which);
    return found != lists.end() && index < found->second.size() ? found->second[index] : nil;
  };
  const NameInfo &info = trace_->names[name];
  if (info.original != nil) {
    return nth_of(copies_, lookup(info.original, round), info.nth - 1);
  }
  if (info.lags != nil) {
    return round.value_or(0) == 0 ? nil : nth_of(by_round_, info.lags, *round - 1);
  }
  return info.per_round && round ? nth_of(by_round_, name, *round) : latest_[name];
}

// Addresses go by first use, so renaming a key never changes a run.
std::uint64_t ObjectTable::address_of(Key key, Round round) {
  if (!key.is_named()) {
    return key_mask_ &
           (key.object() == nil ? key.number : addresses_.at(lookup(key.object(), round)));
  }
  const std::size_t index = key.kind == Key::Kind::per_round ? round.value_or(0) + 1 : 0;
  keys_.resize(std::max<std::size_t>(keys_.size(), key.number + 1));
  std::vector<std::uint64_t> &rounds = keys_[key.number];
  rounds.resize(std::max(rounds.size(), index + 1));
  for (; rounds[index] == 0; next_key_ += 16) {
    // With even parity no two differ in only one bit, so that names never call on KEY-4.
    const std::uint64_t address = next_key_ | (std::popcount(next_key_) % 2 == 0 ? 0U : 8U);
    rounds[index] = std::ranges::binary_search(literal_keys_, address) ? 0 : address;
  }
  return rounds[index];
}

bool ObjectTable::is_defined(const Call &call) const {
  const ObjectState &object = objects_[call.object == end() ? nil : call.object];
  const ObjectState &value = objects_[call.value];
  const ObjectState &other = objects_[call.other];
  const bool class_fits = call.value == nil || value.is_live_class();
  switch (call.op) {
  case Op::make:
    return class_fits && (call.other == nil || (other.is_instance() && other.life == Life::freed &&
                                                !other.address_taken));
  case Op::make_class:
    return class_fits;
  case Op::make_metaclass:
    return value.is_live_class() && value.metaclass == nil;
  case Op::reclass:
    return class_fits && object.is_live_instance();
  case Op::dispose:
    return object.is_live_class() && object.dependents == 0 && !object.was_retained_by_entry;
  case Op::retain:
  case Op::release:
    return object.is_counted();
  case Op::autorelease:
    return object.may_be_autoreleased();
  case Op::weak:
    return object.may_be_weak();
  case Op::copy_weak:
  case Op::move_weak:
    return !is_in_use(call.key) && call.key != call.source;
  case Op::create:
    return value.is_counted() && value.may_be_retained() && value.may_be_stored(call.policy);
  default:
    return !stores_value(call.op) || value.may_be_stored(call.policy);
  }
}

std::optional<Skip> ObjectTable::resolve(const Command &command, Round round, Call &call) {
  const bool makes = makes_object(command.op);
  call = {.op = command.op,
          .forbids = command.forbids,
          .object = makes ? end() : lookup(command.object, round),
          .value = lookup(command.value, round),
          .other = lookup(command.other, round),
          .policy = command.policy};
  const auto absent = [&](Name name, Id id) {
    return name != nil && (id == nil || objects_[id].life == Life::freed);
  };
  const auto has_no_address = [&](Key key) {
    return key.object() != nil && !knows_address(lookup(key.object(), round));
  };
  if (absent(command.value, call.value) || has_no_address(command.key) ||
      has_no_address(command.source) ||
      (makes ? command.other != nil && call.other == nil
             : absent(command.object, call.object) || absent(command.other, call.other))) {
    return Skip::absent;
  }
  call.key = address_of(command.key, round);
  call.source = address_of(command.source, round);
  return is_defined(call) ? std::nullopt : std::optional(Skip::undefined);
}

void ObjectTable::depend(Id &dependency, Id class_object) {
  --objects_[dependency].dependents;
  ++objects_[class_object].dependents;
  dependency = class_object;
}

ObjectState &ObjectTable::class_behind(Id id) {
  return objects_[objects_[id].named_class == nil ? id : objects_[id].named_class];
}

void ObjectTable::add_object(const Command &command, Round round, const Call &call) {
  ObjectState &made = objects_.emplace_back();
  made.kind = kind_made_by(call.op);
  made.copies = command.copies;
  made.held = made.is_counted() ? 1 : 0;
  objects_[call.other].address_taken = true;
  if (call.op == Op::make_metaclass) {
    objects_[call.value].metaclass = call.object;
    made.named_class = call.value;
  } else {
    depend(call.op == Op::make_class ? made.superclass : made.its_class, call.value);
  }
  latest_[command.object] = call.object;
  if (trace_->names[command.object].per_round) {
    std::vector<Id> &ids = by_round_[command.object];
    ids.resize(std::max<std::size_t>(ids.size(), round.value_or(0) + 1));
    ids[round.value_or(0)] = call.object;
  }
}

void ObjectTable::apply(const Command &command, Round round, const Call &call) {
  if (makes_object(call.op)) {
    add_object(command, round, call);
  } else if (call.op == Op::reclass) {
    depend(objects_[call.object].its_class, call.value);
  } else if (call.op == Op::retain) {
    ++objects_[call.object].held;
  } else if (gives_up_reference(call.op)) {
    --objects_[call.object].held;
  } else if (stores_value(call.op) && policy::holds(call.policy)) {
    class_behind(call.value).was_retained_by_entry = true;
  } else if (call.op == Op::destroy_weak) {
    slots_.erase(call.key);
  } else if (has_slot(call.op) && call.op != Op::load) {
    slots_.insert(call.key);
    if (call.op != Op::weak) { // A port may begin to use the source too, if it is new.
      call.op == Op::move_weak ? void(slots_.erase(call.source)) : void(slots_.insert(call.source));
    }
  }
}

void ObjectTable::add_copy(Id original, Id copy) {
  if (copy == end()) {
    objects_.emplace_back().kind = ObjectKind::instance;
  }
  copies_[original].push_back(copy);
}

void ObjectTable::mark_freed(Id id) {
  objects_[id].life = Life::freed;
  objects_[id].held = 0;
  depend(objects_[id].its_class, nil);
  depend(objects_[id].superclass, nil);
  if (const Id metaclass = objects_[id].metaclass; metaclass != nil) {
    objects_[metaclass].life = Life::freed;
  }
}

} // namespace assoc::kit
