// Traces are made of motifs: short runs of commands about one owner and key. Each trace uses its
// own random subset of the motifs and policies, since leaving features out lets the rest go deep.
#include "generate.hpp"

#include "generate_bulk.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace assoc {
namespace {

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
        values_.push_back(command.object);
      }
      if (command.key.kind != Key::Kind::address) {
        next_key_ = std::max(next_key_, command.key.number + 1);
      }
    }
  }

  void add_motifs(std::uint32_t count) {
    if (owners_.empty()) {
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
    const std::array<Feature, 20> features{{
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
        {&G::cas, 8, has(C::compare_and_set)},
        {&G::create, 8, has(C::get_or_create)},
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
    trace_.names.emplace_back();
    add(command);
    return command.object;
  }

  Key any_key() {
    constexpr std::array<std::int64_t, 10> odd{0, 0, -1, -1, -2, -2, 1, -4096, -8192, INT32_MIN};
    if (odd_keys_ && random_.one_in(2)) {
      return {Key::Kind::address, static_cast<std::uint64_t>(random_.pick(odd))};
    }
    return {Key::Kind::named, random_.below(key_count_)};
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
         .number = policy});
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
  void list(Focus focus) { add(Op::list, focus.owner); }
  void release(Focus /*focus*/) { add(Op::release, any_object()); }
  void retain(Focus /*focus*/) { add(Op::retain, any_object()); }
  void new_owner(Focus /*focus*/) { owners_.push_back(make()); }

  void cas(Focus focus) {
    const Name expected = random_.one_in(3) ? nil : any_value();
    const Name value = random_.one_in(4) ? nil : any_object();
    store(Op::cas, focus, value, any_policy(), expected);
  }

  void create(Focus focus) {
    const Name value = any_object();
    const std::uint64_t chosen = any_policy();
    if (policy::copies(chosen) && random_.one_in(2)) {
      hook(Callback::copy, value, focus);
    }
    store(Op::create, focus, value, chosen);
  }

  void raw_policy(Focus focus) {
    constexpr std::array<std::uint64_t, 8> unknown{2,     5,     0x100, 0x101,
                                                   0x200, 0x300, 0x302, 0x20001};
    const Op op = random_.pick(std::array{Op::set, Op::set,
                                          has(Capability::compare_and_set) ? Op::cas : Op::set,
                                          has(Capability::get_or_create) ? Op::create : Op::set});
    const Name value = op != Op::create && random_.one_in(5) ? nil : any_value();
    store(op, focus, value, random_.pick(unknown));
  }

  void nil_owner(Focus focus) {
    const Op op = random_.pick(std::array{Op::set, Op::get, Op::remove});
    const Name value =
        op == Op::set && has(Capability::refusals) && random_.one_in(2) ? any_value() : nil;
    add({.op = op,
         .value = value,
         .key = op == Op::remove ? Key{} : focus.key,
         .number = op == Op::set ? any_policy() : 0});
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
             .number = any_policy()}};
  }

  void many_keys(Focus focus) {
    random_.one_in(4) ? bulk(focus).scattered_keys()
                      : bulk(focus).many_keys(std::exchange(next_key_, next_key_ + 2));
  }
  void crowd(Focus focus) { bulk({make(), focus.key}).crowd(next_key_++); }

  void reclass(Focus focus) {
    add({.op = Op::reclass,
         .object = focus.owner,
         .value = classes_.empty() || random_.one_in(2) ? nil : random_.pick(classes_)});
  }

  void tagged(Focus /*focus*/) {
    const Name made = make({.op = Op::make_tagged});
    (random_.one_in(4) ? values_ : owners_).push_back(made);
  }

  void classes(Focus focus) {
    const Name known = classes_.empty() ? nil : random_.pick(classes_);
    switch (known == nil ? 0 : random_.below(5)) {
    case 0:
      classes_.push_back(
          make({.op = Op::make_class,
                .value = known,
                .number = has(Capability::forbidding) && random_.one_in(3) ? 1U : 0U}));
      owners_.push_back(classes_.back());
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

  void weak(Focus focus) {
    const Key slot{Key::Kind::named, random_.below(2)};
    if (random_.one_in(2)) {
      add({.op = Op::weak, .object = random_.one_in(3) ? focus.owner : any_value(), .key = slot});
    }
    add({.op = Op::load, .key = slot});
  }

  Trace &trace_;
  Random &random_;
  Capabilities capabilities_;
  std::vector<Motif> motifs_;
  std::vector<std::uint64_t> policies_;
  std::vector<Name> owners_;
  std::vector<Name> values_;
  std::vector<Name> classes_;
  std::vector<Focus> used_;
  bool uses_system_ = false;
  bool odd_keys_ = false;
  std::uint32_t hook_odds_ = 0;
  std::uint32_t depth_ = 0;
  std::uint64_t key_count_ = 0;
  std::uint64_t next_key_ = 0;
};

} // namespace

Trace generate(std::uint64_t seed, Capabilities capabilities) {
  Trace trace;
  trace.commands.reserve(64);
  trace.names.reserve(16);
  Random random(seed);
  Generator generator(trace, random, capabilities);
  generator.add_motifs(random.between(2, random.one_in(4) ? 24 : 8));
  generator.audit();
  return trace;
}

void insert_commands(Trace &trace, std::size_t index, Random &random, Capabilities capabilities) {
  std::vector<Command> all = std::exchange(trace.commands, {});
  Generator generator(trace, random, capabilities);
  generator.adopt_objects_of(all);
  generator.add_motifs(random.between(1, 2));
  all.insert(all.begin() + static_cast<std::ptrdiff_t>(index), trace.commands.begin(),
             trace.commands.end());
  trace.commands = std::move(all);
}

} // namespace assoc
