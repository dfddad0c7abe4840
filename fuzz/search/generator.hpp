// Traces are made of motifs: short runs of commands about one owner and key. Each trace uses its
// own random subset of the motifs and policies, since leaving features out lets the rest go deep.
#pragma once

#include "generate_bulk.hpp"
#include "random.hpp"
#include "trace.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace assoc::kit {

class Generator {
public:
  Generator(Trace &trace, Random &random, Capabilities capabilities)
      : trace_(trace), random_(random), capabilities_(capabilities) {
    choose_features();
  }

  void adopt_objects_of(const std::vector<Command> &commands) {
    for (const Command &command : commands) {
      if (has_key(command.op) && command.object != nil) {
        owners_.push_back(command.object);
        used_.push_back({command.object, command.key});
      } else if (command.op == Op::make) {
        (random_.one_in(3) ? owners_ : values_).push_back(command.object);
      }
      if (command.op == Op::weak) {
        slots_.push_back(command.key);
        weak_targets_.push_back(command.object);
      }
      if (command.key.is_named()) {
        next_key_ = std::max(next_key_, command.key.number + 1);
      }
    }
  }

  void add_motifs(std::uint32_t count) {
    if (owners_.empty()) {
      choose_usual_class();
      owners_.push_back(make());
    }
    while (count-- > 0) {
      (this->*random_.pick(motifs_))(any_focus());
    }
  }

  /// Faults that change no count show only in a later get.
  void audit() {
    for (std::size_t left = std::min<std::size_t>(used_.size(), 4); left > 0; --left) {
      get(random_.pick(used_));
    }
    audit_weak_slots();
  }

private:
  struct Focus {
    Name owner;
    Key key;
  };
  using Motif = void (Generator::*)(Focus);

  [[nodiscard]] bool has(Capability capability) const { return capabilities_.has(capability); }

  void choose_features() {
    using C = Capability;
    using G = Generator;
    struct Feature {
      Motif motif;
      std::uint32_t odds;
      bool possible;
    };
    const std::array<Feature, 25> features{{
        {&G::set_known_value, 2, true},
        {&G::set_nil, 2, true},
        {&G::remove, 2, true},
        {&G::release, 2, true},
        {&G::retain, 4, true},
        {&G::kill_owner, 2, true},
        {&G::hook_owner, 3, true},
        {&G::new_owner, 3, true},
        {&G::pool, 3, has(C::pools)},
        {&G::nil_owner, 12, true},
        {&G::many_keys, 40, true},
        {&G::crowd, 80, true},
        {&G::reclass, 8, has(C::class_change)},
        {&G::tagged, 10, has(C::tagged)},
        {&G::classes, 8, has(C::classes)},
        {&G::weak, 5, has(C::weak)},
        {&G::weak_slots, 7, has(C::weak)},
        {&G::autorelease, 6, has(C::pools) && has(C::autorelease)},
        {&G::get_retained, 10, has(C::pools) && has(C::get_retained)},
        {&G::again, 6, true},
        {&G::between_gets, 3, true},
        {&G::cas, 5, has(C::compare_and_set)},
        {&G::create, 6, has(C::get_or_create)},
        {&G::list, 8, has(C::list)},
        {&G::raw_policy, 16, has(C::any_policy)},
    }};
    motifs_.reserve(features.size() + 3);
    motifs_ = {&G::set_new_value, &G::set_new_value, &G::get};
    for (const Feature &feature : features) {
      if (random_.one_in(feature.odds) && feature.possible) {
        motifs_.push_back(feature.motif);
      }
    }
    policies_ = {random_.one_in(3) ? policy::retain : policy::retain_nonatomic};
    for (const PolicyName &known : policy_names) {
      if (random_.one_in(3) && (has(C::copy) || !policy::copies(known.number))) {
        policies_.push_back(known.number);
      }
    }
    uses_system_ = random_.one_in(6) && has(C::system);
    odd_keys_ = random_.one_in(5);
    hook_odds_ = random_.pick(std::array{1U, 2U, 2U, 4U, 100U});
    key_count_ = next_key_ = random_.between(1, 4);
  }

  void add(const Command &command) { trace_.commands.push_back(command); }
  void add(Op op, Name object = nil) { add({.op = op, .object = object}); }

  Name make(Command command = {.op = Op::make}) {
    command.object = static_cast<Name>(trace_.names.size());
    command.value = command.op == Op::make && command.value == nil ? usual_class_ : command.value;
    trace_.names.emplace_back();
    add(command);
    return command.object;
  }

  Key any_key() {
    constexpr std::array<std::int64_t, 10> odd{0, 0, -1, -1, -2, -2, 1, -4096, -8192, INT32_MIN};
    if (!odd_keys_ || random_.one_in(2)) {
      return {Key::Kind::named, random_.below(key_count_)};
    }
    if (has(Capability::addresses) && !values_.empty() && random_.one_in(4)) {
      return {Key::Kind::object, any_object()};
    }
    const unsigned bits = has(Capability::wide_keys) ? 64 : 32;
    return {Key::Kind::literal, random_.one_in(3) ? 0x1230 ^ (1ULL << random_.below(bits))
                                                  : static_cast<std::uint64_t>(random_.pick(odd))};
  }

  Focus any_focus() {
    if (!used_.empty() && random_.one_in(2)) {
      return random_.one_in(2) ? used_.back() : random_.pick(used_);
    }
    return {random_.one_in(2) ? owners_.back() : random_.pick(owners_), any_key()};
  }

  Name any_value() {
    if (values_.empty()) {
      values_.push_back(make());
    }
    return random_.one_in(2) ? values_.back() : random_.pick(values_);
  }
  Name any_object() { return random_.one_in(4) ? random_.pick(owners_) : any_value(); }

  std::uint64_t any_policy() {
    const std::uint64_t chosen = random_.pick(policies_);
    return uses_system_ && random_.one_in(2) ? chosen | policy::system : chosen;
  }

  void store(Op op, Focus focus, Name value, std::uint64_t policy, Name expected = nil) {
    add({.op = op,
         .object = focus.owner,
         .value = value,
         .other = expected,
         .key = focus.key,
         .policy = policy});
    used_.push_back(focus);
  }

  /// The body mostly goes back to the owner, and often the key, that the event is about.
  void hook(Callback callback, Name object, Focus focus) {
    if (depth_ == 3) {
      return;
    }
    add({.op = Op::on, .hook = callback, .object = object});
    ++depth_;
    for (std::uint32_t left = random_.between(1, 3); left > 0; --left) {
      const Focus inner = random_.one_in(5)
                              ? any_focus()
                              : Focus{focus.owner, random_.one_in(2) ? any_key() : focus.key};
      if (random_.one_in(12)) {
        const Name touched = random_.one_in(2) ? object : focus.owner;
        add(Op::retain, touched);
        add(Op::release, touched);
      } else {
        (this->*random_.pick(motifs_))(inner);
      }
    }
    --depth_;
    add(Op::end);
  }

  void set_new_value(Focus focus) { give_new_value(focus, focus); }

  void give_new_value(Focus focus, Focus of_its_dealloc) {
    const std::uint64_t chosen = any_policy();
    const bool copies = policy::copies(chosen);
    Name value = make(
        {.op = Op::make,
         .copies = copies && random_.one_in(4) ? Copies(random_.between(1, 2)) : Copies::fresh});
    const Name original = value;
    if (copies && random_.one_in(hook_odds_ + 1)) {
      hook(Callback::copy, value, focus);
    }
    store(Op::set, focus, value, chosen);
    if (copies) {
      value = static_cast<Name>(trace_.names.size());
      trace_.names.push_back({.text = {}, .original = original, .nth = 1});
    }
    values_.push_back(value);
    if (random_.one_in(hook_odds_ + depth_)) {
      hook(Callback::dying, value, of_its_dealloc);
    }
    if (random_.one_in(8)) {
      owners_.push_back(value);
    }
    if (!random_.one_in(4)) {
      add(Op::release, original);
    }
  }

  void set_known_value(Focus focus) {
    const Name value = any_object();
    store(Op::set, focus, value, any_policy());
  }
  void set_nil(Focus focus) { store(Op::set, focus, nil, random_.one_in(2) ? any_policy() : 0); }
  void get(Focus focus) { add({.op = Op::get, .object = focus.owner, .key = focus.key}); }
  void remove(Focus focus) { add(Op::remove, focus.owner); }
  void get_retained(Focus focus) {
    add({.op = Op::get_retained, .object = focus.owner, .key = focus.key});
  }
  void list(Focus focus) { add(Op::list, focus.owner); }
  void release(Focus /*focus*/) { add(Op::release, any_object()); }
  void retain(Focus /*focus*/) { add(Op::retain, any_object()); }
  void new_owner(Focus /*focus*/) { owners_.push_back(make()); }

  void autorelease(Focus focus);
  void again(Focus /*focus*/) {
    if (!trace_.commands.empty() && may_race(trace_.commands.back().op)) {
      add(Command(trace_.commands.back()));
    }
  }

  void cas(Focus focus);
  void create(Focus focus);
  void raw_policy(Focus focus);
  void nil_owner(Focus focus) {
    const Op op = random_.pick(std::array{Op::set, Op::get, Op::remove});
    const Name value =
        op == Op::set && has(Capability::refusals) && random_.one_in(2) ? any_value() : nil;
    add({.op = op,
         .value = value,
         .key = op == Op::remove ? Key{} : focus.key,
         .policy = op == Op::set ? any_policy() : 0});
  }

  void pool(Focus focus) {
    add(Op::push);
    get(focus);
    for (std::uint32_t left = random_.below(3); left > 0 && depth_ < 3; --left) {
      ++depth_;
      (this->*random_.pick(motifs_))(focus);
      --depth_;
    }
    if (!random_.one_in(4)) {
      add(Op::pop);
    }
  }

  void kill_owner(Focus focus) {
    add(Op::release, focus.owner);
    const Name heir = make(
        {.op = Op::make,
         .other = has(Capability::reuse) && depth_ == 0 && random_.one_in(2) ? focus.owner : nil});
    owners_.push_back(heir);
    get({heir, used_.empty() ? focus.key : random_.pick(used_).key});
  }

  void hook_owner(Focus focus) {
    const Callback callback =
        random_.pick(std::array{Callback::dying, Callback::destruct, Callback::notice});
    if (callback == Callback::dying ||
        has(callback == Callback::destruct ? Capability::destructors : Capability::notice)) {
      if (random_.one_in(3)) {
        owners_.push_back(focus.owner = make());
      }
      hook(callback, focus.owner, focus);
    }
  }

  Bulk bulk(Focus focus) {
    const Name value = any_value();
    return {trace_.commands,
            random_,
            {.op = Op::set,
             .object = focus.owner,
             .value = value,
             .key = focus.key,
             .policy = any_policy()}};
  }

  void many_keys(Focus focus);
  void crowd(Focus focus);
  void reclass(Focus focus);
  void tagged(Focus focus);
  void classes(Focus focus);
  void weak(Focus focus);
  void weak_slots(Focus focus);
  void store_weak(Key slot, Name target);
  void audit_weak_slots();
  void choose_usual_class();
  void between_gets(Focus focus);
  Trace &trace_;
  Random &random_;
  Capabilities capabilities_;
  std::vector<Motif> motifs_;
  std::vector<std::uint64_t> policies_;
  std::vector<Name> owners_;
  std::vector<Name> values_;
  std::vector<Name> classes_;
  std::vector<Focus> used_;
  std::vector<Key> slots_;
  std::vector<Name> weak_targets_;
  Name usual_class_ = nil;
  bool uses_system_ = false;
  bool odd_keys_ = false;
  std::uint32_t hook_odds_ = 0;
  std::uint32_t depth_ = 0;
  std::uint64_t key_count_ = 0;
  std::uint64_t next_key_ = 0;
};

} // namespace assoc::kit
