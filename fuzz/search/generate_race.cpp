#include "generate.hpp"

#include <algorithm>
#include <array>

namespace assoc::kit {
namespace {

class RaceGenerator {
public:
  RaceGenerator(std::uint64_t seed, Capabilities capabilities) : random_(seed) {
    const auto offer = [&](Op op, std::uint32_t odds, bool possible) {
      if (random_.one_in(odds) && possible) {
        ops_.push_back(op);
      }
    };
    offer(Op::remove, 2, true);
    offer(Op::cas, 5, capabilities.has(Capability::compare_and_set));
    offer(Op::create, 5, capabilities.has(Capability::get_or_create));
    offer(Op::list, 8, capabilities.has(Capability::list));
    can_load_ = capabilities.has(Capability::weak);
    offer(Op::load, 4, can_load_);
    offer(Op::weak, 8, can_load_);
    offer(Op::retain, 5, true);
    offer(Op::get_retained, 8, capabilities.has_all(about(Op::get_retained).needs));
    copies_ = random_.one_in(5) && capabilities.has(Capability::copy);
    lends_ = random_.one_in(3);
    keys_ = random_.between(1, 3);
  }

  Trace generate() {
    for (std::uint32_t left = random_.one_in(4) ? 2 : 1; left > 0; --left) {
      owners_.push_back(make());
    }
    if (can_load_ && random_.one_in(12)) {
      load_during_the_last_release();
    } else if (random_.one_in(12)) {
      read_beside_an_atomic_get();
    } else {
      race_changes();
    }
    trace_.commands = std::move(before_);
    trace_.commands.insert(trace_.commands.end(), during_.begin(), during_.end());
    // A key that was stored twice shows again after a set-nil.
    for (const auto &[owner, key] : used_) {
      for (const Op op : {Op::get, Op::set, Op::get}) {
        trace_.commands.push_back({.op = op, .object = owner, .key = key});
      }
    }
    return std::move(trace_);
  }

private:
  using Focus = std::pair<Name, Key>;

  Name make() {
    const auto name = static_cast<Name>(trace_.names.size());
    trace_.names.emplace_back();
    before_.push_back({.op = Op::make, .object = name});
    return name;
  }

  void store(Op op, Focus focus, std::vector<Command> &out) {
    const Name expected = op == Op::cas && random_.one_in(2) ? last_value_ : nil;
    last_value_ = make();
    out.push_back({.op = op,
                   .object = focus.first,
                   .value = last_value_,
                   .other = expected,
                   .key = focus.second,
                   .policy = (lends_ ? policy::retain_nonatomic : policy::retain) |
                             (copies_ ? policy::copy_nonatomic : 0)});
    out.push_back({.op = Op::release, .object = last_value_});
  }

  void fill(std::uint32_t entries) {
    for (std::uint32_t key = 0; key < entries; ++key) {
      store(Op::set, {owners_[0], Key{Key::Kind::named, key}}, before_);
    }
  }

  void race_changes() {
    // Just enough entries that one more makes a table grow, or one fewer makes it go.
    const std::uint32_t entries = random_.pick(std::array{0U, 0U, 0U, 1U, 1U, 1U, 2U, 4U, 4U});
    const bool moves = entries > 0 && random_.one_in(entries == 4 ? 2 : 4);
    lends_ = lends_ || (moves && !random_.one_in(4)); // An atomic get has the lock to protect it.
    fill(entries);
    keys_ = entries > 0 && !random_.one_in(3) ? entries + 1 : keys_;
    if (moves) {
      read_while_moving(entries);
    } else {
      for (std::uint32_t left = random_.one_in(8) ? 3 : 2; left > 0; --left) {
        thread();
      }
    }
  }

  void thread() {
    during_.push_back({.op = Op::thread});
    for (std::uint32_t left = random_.between(1, random_.one_in(4) ? 3 : 2); left > 0; --left) {
      // The first key and the last are the ones that exist and that do not.
      const std::uint32_t key =
          random_.one_in(2) ? random_.below(keys_) : (keys_ - 1) * random_.below(2);
      const Focus focus{random_.pick(owners_), Key{Key::Kind::named, key}};
      const Op op = random_.pick(ops_);
      if (op == Op::remove && !random_.one_in(4)) { // Its own entry must then be gone.
        store(Op::set, focus, during_);
      }
      if (op == Op::load) {
        race_last_release();
      } else if (op == Op::weak) {
        during_.push_back({.op = op, .object = random_.one_in(3) ? nil : focus.first});
      } else if (stores_value(op) && (op != Op::set || !random_.one_in(4))) {
        store(op, focus, during_);
      } else {
        during_.push_back(
            {.op = op, .object = focus.first, .key = has_key(op) ? focus.second : Key{}});
      }
      if (op == Op::remove) {
        during_.push_back({.op = Op::get, .object = focus.first, .key = focus.second});
      }
      if (std::ranges::find(used_, focus) == used_.end()) {
        used_.push_back(focus);
      }
    }
    during_.push_back({.op = Op::end});
  }

  void repeat_in_a_thread(const Command &command) {
    during_.insert(during_.end(), {{.op = Op::thread}, command, command, command, {.op = Op::end}});
  }

  void keep_getting(std::uint32_t key) {
    repeat_in_a_thread({.op = Op::get, .object = owners_[0], .key = {Key::Kind::named, key}});
  }

  /// Nothing changes, but an atomic get may take a lock that the other reader can see.
  void read_beside_an_atomic_get() {
    const std::uint32_t entries = random_.pick(std::array{1U, 4U, 4U, 4U});
    lends_ = true;
    fill(entries);
    lends_ = false;
    store(Op::set, {owners_[0], {Key::Kind::named, entries}}, before_);
    keep_getting(0);
    keep_getting(entries);
  }

  /// One thread gets an entry that nothing changes, while the other makes its table move.
  void read_while_moving(std::uint32_t entries) {
    keep_getting(0);
    during_.push_back({.op = Op::thread});
    Focus added{owners_[0], {Key::Kind::named, entries}};
    if (random_.one_in(4)) {
      for (int neighbour = 0; neighbour < 3; ++neighbour) {
        store(Op::set, {make(), added.second}, before_);
      }
      added.first = make();
    }
    store(Op::set, added, during_);
    during_.push_back({.op = Op::end});
  }

  void load_during_the_last_release() {
    during_.push_back({.op = Op::thread});
    race_last_release();
    during_.push_back({.op = Op::end});
    repeat_in_a_thread({.op = Op::load});
  }

  void race_last_release() {
    if (!has_weak_) {
      has_weak_ = true;
      const Name target = make();
      before_.push_back({.op = Op::weak, .object = target});
      during_.push_back({.op = Op::release, .object = target});
    }
    during_.push_back({.op = Op::load});
  }

  Random random_;
  Trace trace_;
  std::vector<Op> ops_{Op::set, Op::set, Op::get};
  std::vector<Command> before_;
  std::vector<Command> during_;
  std::vector<Name> owners_;
  std::vector<Focus> used_;
  Name last_value_ = nil;
  std::uint32_t keys_ = 0;
  bool lends_ = false;
  bool copies_ = false;
  bool can_load_ = false;
  bool has_weak_ = false;
};

} // namespace

Trace generate_race(std::uint64_t seed, Capabilities capabilities) {
  return RaceGenerator(seed, capabilities).generate();
}

} // namespace assoc::kit
