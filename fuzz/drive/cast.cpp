#include "cast.hpp"

#include <algorithm>

namespace assoc {

void Cast::start(const Trace &trace) {
  trace_ = &trace;
  actors_.clear();
  actors_.push_back({.made_by = Op::reset});
  bound_.assign(trace.names.size(), nil);
  for (auto &rounds : addresses_) {
    rounds.clear();
  }
  last_address_ = 0x10000000;
  literal_keys_.clear();
  for (const Command &command : trace.commands) {
    if (command.key.kind == Key::Kind::address && command.key.number != 0) {
      literal_keys_.push_back(command.key.number & UINT32_MAX);
    }
  }
  std::ranges::sort(literal_keys_);
}

Id Cast::lookup(Name name) const {
  const NameInfo &info = trace_->names[name];
  if (info.original == nil) {
    return bound_[name];
  }
  const std::vector<Id> &copies = actors_[lookup(info.original)].copies_made;
  return info.nth <= copies.size() ? copies[info.nth - 1] : nil;
}

// Addresses go by first use, so renaming a key never changes a run.
std::uint64_t Cast::address_of(Key key, std::uint64_t round) {
  if (key.kind == Key::Kind::address) {
    return key.number;
  }
  const std::size_t slot = key.kind == Key::Kind::per_round ? round + 1 : 0;
  addresses_.resize(std::max<std::size_t>(addresses_.size(), key.number + 1));
  std::vector<std::uint64_t> &rounds = addresses_[key.number];
  rounds.resize(std::max(rounds.size(), slot + 1));
  while (rounds[slot] == 0) {
    last_address_ += 8;
    rounds[slot] = std::ranges::binary_search(literal_keys_, last_address_) ? 0 : last_address_;
  }
  return rounds[slot];
}

bool Cast::is_live_class(Id id) const {
  return actors_[id].made_by == Op::make_class && actors_[id].life == Life::alive;
}

bool Cast::is_defined(const Call &call) const {
  const Actor &object = actors_[call.object == end() ? nil : call.object];
  const Actor &value = actors_[call.value];
  const Actor &other = actors_[call.other];
  const bool class_fits = call.value == nil || is_live_class(call.value);
  switch (call.op) {
  case Op::make:
    return class_fits && (call.other == nil || (other.is_instance() && other.life == Life::freed &&
                                                !other.address_taken));
  case Op::make_class:
    return class_fits;
  case Op::make_metaclass:
    return class_fits && value.metaclass == nil;
  case Op::reclass:
    return class_fits && object.is_instance() && object.life == Life::alive;
  case Op::dispose:
    return is_live_class(call.object) && object.dependents == 0;
  case Op::retain:
  case Op::release:
    return object.is_instance() || object.made_by == Op::make_tagged;
  case Op::weak:
    return call.object == nil || object.is_instance();
  case Op::set:
  case Op::cas:
  case Op::create:
    return call.value == nil ||
           (call.op != Op::create && policy::base(call.policy) == policy::assign) ||
           (value.is_instance() && value.life == Life::alive) ||
           (value.made_by == Op::make_tagged && !policy::copies(call.policy));
  default:
    return true;
  }
}

std::optional<Skip> Cast::resolve(const Command &command, std::uint64_t round, Call &call) {
  const bool makes = makes_object(command.op);
  call = {.op = command.op,
          .object = makes ? end() : lookup(command.object),
          .value = lookup(command.value),
          .other = lookup(command.other),
          .policy = command.number};
  const auto absent = [&](Name name, Id id) {
    return name != nil && (id == nil || actors_[id].life == Life::freed);
  };
  if (absent(command.value, call.value) ||
      (makes ? command.other != nil && call.other == nil
             : absent(command.object, call.object) || absent(command.other, call.other))) {
    return Skip::absent;
  }
  if (!is_defined(call)) {
    return Skip::undefined;
  }
  if (call.op == Op::release && actors_[call.object].held == 0) {
    return Skip::not_held;
  }
  call.key = address_of(command.key, round);
  return std::nullopt;
}

void Cast::set_class(Id id, Id its_class) {
  --actors_[actors_[id].its_class].dependents;
  ++actors_[its_class].dependents;
  actors_[id].its_class = its_class;
}

void Cast::apply(const Command &command, const Call &call) {
  if (makes_object(call.op)) {
    const bool counted = call.op == Op::make || call.op == Op::make_tagged;
    actors_.push_back({.made_by = call.op, .copies = command.copies, .held = counted ? 1U : 0U});
    bound_[command.object] = call.object;
    actors_[call.other].address_taken = true;
    if (call.op == Op::make_metaclass) {
      actors_[call.value].metaclass = call.object;
      actors_[call.object].named_class = call.value;
    } else {
      set_class(call.object, call.value);
    }
  } else if (call.op == Op::reclass) {
    set_class(call.object, call.value);
  } else if (call.op == Op::retain) {
    ++actors_[call.object].held;
  } else if (call.op == Op::release) {
    --actors_[call.object].held;
  }
}

Id Cast::add_copy(Id original) {
  Id copy = actors_[original].copies == Copies::self ? original : nil;
  if (actors_[original].copies == Copies::fresh) {
    copy = end();
    actors_.emplace_back();
  }
  actors_[original].copies_made.push_back(copy);
  return copy;
}

void Cast::mark_freed(Id id) {
  actors_[id].life = Life::freed;
  actors_[id].held = 0;
  set_class(id, nil);
  if (const Id metaclass = actors_[id].metaclass; metaclass != nil) {
    actors_[metaclass].life = Life::freed;
  }
}

} // namespace assoc
