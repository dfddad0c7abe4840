// The motifs for optional features and for tables of some size.
#include "generator.hpp"

#include <utility>

namespace assoc::kit {

/// A runtime may take other paths for a subclass's instances, in any feature.
void Generator::choose_usual_class() {
  for (std::uint32_t left = has(Capability::classes) && random_.one_in(8) ? random_.between(1, 3)
                                                                          : 0;
       left > 0; --left) {
    usual_class_ = classes_.emplace_back(make({.op = Op::make_class, .value = usual_class_}));
  }
}

/// A get may leave something in a cache that the change between does not clear.
void Generator::between_gets(Focus focus) {
  get(focus);
  if (depth_ < 3) {
    ++depth_;
    (this->*random_.pick(motifs_))(focus);
    --depth_;
  }
  get(focus);
}

void Generator::cas(Focus focus) {
  const auto last =
      std::find_if(trace_.commands.rbegin(), trace_.commands.rend(), [&](const Command &each) {
        return stores_value(each.op) && each.object == focus.owner && each.key == focus.key;
      });
  const Name likely = last == trace_.commands.rend() ? nil : last->value;
  const Name other = random_.one_in(3) ? nil : any_value();
  const Name expected = random_.one_in(3) ? other : likely;
  const Name value = random_.one_in(4) ? nil : any_object();
  store(Op::cas, focus, value, any_policy(), expected);
}

void Generator::create(Focus focus) {
  const Name value = any_object();
  const std::uint64_t chosen = any_policy();
  if (policy::copies(chosen) && random_.one_in(2)) {
    hook(Callback::copy, value, focus);
  }
  store(Op::create, focus, value, chosen);
}

void Generator::raw_policy(Focus focus) {
  constexpr std::array<std::uint64_t, 8> unknown{2, 5, 0x100, 0x101, 0x200, 0x300, 0x302, 0x20001};
  const Op op = random_.pick(std::array{Op::set, Op::set,
                                        has(Capability::compare_and_set) ? Op::cas : Op::set,
                                        has(Capability::get_or_create) ? Op::create : Op::set});
  const Name value = op != Op::create && random_.one_in(5) ? nil : any_value();
  store(op, focus, value, random_.pick(unknown));
}

void Generator::autorelease(Focus focus) {
  const Name object = random_.one_in(3) ? make() : any_object();
  if (random_.one_in(hook_odds_ + 1)) {
    hook(Callback::dying, object, focus);
  }
  add(Op::autorelease, object);
}

void Generator::reclass(Focus focus) {
  add({.op = Op::reclass,
       .object = focus.owner,
       .value = classes_.empty() || random_.one_in(2) ? nil : random_.pick(classes_)});
}

void Generator::tagged(Focus /*focus*/) {
  const Name made = make({.op = Op::make_tagged});
  (random_.one_in(4) ? values_ : owners_).push_back(made);
}

void Generator::classes(Focus focus) {
  const Name known = classes_.empty() ? nil : random_.pick(classes_);
  switch (known == nil ? 0 : random_.below(5)) {
  case 0:
    classes_.push_back(make({.op = Op::make_class,
                             .forbids = has(Capability::forbidding) && random_.one_in(3),
                             .value = known}));
    (random_.one_in(6) ? values_ : owners_).push_back(classes_.back());
    break;
  case 1:
    owners_.push_back(make({.op = Op::make_metaclass, .value = known}));
    if (random_.one_in(2)) {
      break;
    }
    [[fallthrough]];
  case 2: // With a value on the newest owner, perhaps the metaclass, that goes back to the class.
    give_new_value({owners_.back(), focus.key}, {known, focus.key});
    add(Op::dispose, known);
    return;
  default:
    owners_.push_back(make({.op = Op::make, .value = known}));
  }
  get({owners_.back(), focus.key});
}

void Generator::store_weak(Key slot, Name target) {
  add({.op = Op::weak, .object = target, .key = slot});
  slots_.push_back(slot);
  weak_targets_.push_back(target);
}

void Generator::weak(Focus focus) {
  const Key slot{Key::Kind::named, random_.below(2)};
  if (random_.one_in(2)) {
    store_weak(slot, random_.one_in(3) ? focus.owner : any_value());
  }
  add({.op = Op::load, .key = slot});
}

void Generator::weak_slots(Focus focus) {
  const auto any_slot = [&] { return Key{Key::Kind::named, random_.below(key_count_ + 3)}; };
  const Name target = random_.one_in(3) ? focus.owner : any_value();
  store_weak(any_slot(), target);
  const bool is_in_its_dealloc = depth_ < 3 && random_.one_in(4);
  if (is_in_its_dealloc) {
    add({.op = Op::on, .object = target});
  }
  for (std::uint32_t left = random_.between(1, 4); left > 0; --left) {
    const Op op = random_.pick(
        std::array{Op::weak, Op::weak, Op::copy_weak, Op::move_weak, Op::destroy_weak});
    const bool starts_a_slot = op == Op::copy_weak || op == Op::move_weak;
    const Key slot = starts_a_slot || random_.one_in(3) ? any_slot() : random_.pick(slots_);
    if (op == Op::weak) {
      const Name other = random_.one_in(3) ? nil : any_object();
      store_weak(slot, random_.one_in(2) ? target : other);
    } else if (capabilities_.has_all(about(op).needs)) {
      add({.op = op,
           .key = slot,
           .source = about(op).has(Field::source) ? random_.pick(slots_) : Key{}});
      slots_.push_back(slot);
    }
  }
  if (is_in_its_dealloc) {
    add(Op::end);
  }
  if (random_.one_in(2)) {
    add(Op::release, target);
  }
  add({.op = Op::load, .key = random_.pick(slots_)});
}

/// A slot that was not cleared may show only once another object has the address.
void Generator::audit_weak_slots() {
  for (std::size_t left = std::min<std::size_t>(weak_targets_.size(), 2); left > 0; --left) {
    if (const Name target = random_.pick(weak_targets_); target != nil && !random_.one_in(4)) {
      add(Op::release, target);
      make({.op = Op::make, .other = has(Capability::reuse) ? target : nil});
    }
  }
  for (const Key slot : std::span(slots_).last(std::min<std::size_t>(slots_.size(), 8))) {
    add({.op = Op::load, .key = slot});
  }
}

void Generator::many_keys(Focus focus) {
  random_.one_in(4) ? bulk(focus).scattered_keys()
                    : bulk(focus).many_keys(std::exchange(next_key_, next_key_ + 2));
}

void Generator::crowd(Focus focus) { bulk({make(), focus.key}).crowd(next_key_++); }

} // namespace assoc::kit
