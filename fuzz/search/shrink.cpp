#include "shrink.hpp"

#include "edit.hpp"
#include "print.hpp"
#include "reshape.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_set>
#include <utility>

namespace assoc::kit {
namespace {

class Shrinker {
public:
  Shrinker(Trace trace, const std::function<bool(const Trace &)> &fails,
           const std::function<bool()> &is_spent)
      : best_(std::move(trace)), fails_(fails), is_spent_(is_spent) {}

  Trace run() {
    for (improved_ = true; std::exchange(improved_, false);) {
      unwrap_threads();
      lower_rounds_together();
      for (std::size_t chunk = std::bit_floor(best_.commands.size()); chunk > 0; chunk /= 2) {
        drop_chunks(chunk);
      }
      attempt(roll_up);
      for (std::size_t index = 0; index < best_.commands.size() && !is_spent_(); ++index) {
        simplify(index);
      }
      merge_objects();
    }
    return std::move(best_);
  }

private:
  template <class Edit> bool attempt(Edit edit) {
    if (is_spent_()) {
      return false;
    }
    Trace candidate = best_;
    edit(candidate);
    // Running a candidate can take a whole time-out, so none is run twice.
    if (candidate.commands == best_.commands ||
        !tried_.insert(std::hash<std::string>{}(trace_text(candidate))).second ||
        !fails_(candidate)) {
      return false;
    }
    best_ = std::move(candidate);
    improved_ = true;
    return true;
  }

  /// Finds the least count that fails, from below, since small traces are the quick ones.
  template <class SetCount> void lower(std::uint32_t count, SetCount set_count) {
    const auto fails_at = [&](std::uint32_t tried) {
      return attempt([&](Trace &trace) { set_count(trace, count, tried); }) &&
             (count = tried, true);
    };
    std::uint32_t passes = 0;
    if (!has_lowered_.insert(count).second && !fails_at(count - 1)) {
      return;
    }
    for (std::uint32_t tried = 1; tried < count / 2 && !fails_at(tried); tried *= 4) {
      passes = tried;
    }
    // Most thresholds lie at a power of two.
    for (const std::uint32_t tried :
         {std::bit_floor(count - 1) + 1, std::bit_floor(count - 1) - 2}) {
      passes = tried > passes && tried < count && !fails_at(tried) ? tried : passes;
    }
    while (passes + 1 < count) {
      const std::uint32_t tried = std::midpoint(passes, count);
      passes = fails_at(tried) ? passes : tried;
    }
    has_lowered_.insert(count);
  }

  /// Repeats with one count mostly go over the same keys or objects.
  void lower_rounds_together() {
    std::set<std::uint32_t, std::greater<>> counts;
    for (const Command &command : best_.commands) {
      counts.insert(command.op == Op::repeat ? command.rounds : 0);
    }
    for (const std::uint32_t count : counts) {
      if (count > 1) {
        lower(count, [](Trace &trace, std::uint32_t from, std::uint32_t to) {
          for (Command &command : trace.commands) {
            command.rounds =
                command.op == Op::repeat && command.rounds == from ? to : command.rounds;
          }
        });
      }
    }
  }

  /// A fault that needs no overlap is no race.
  void unwrap_threads() {
    for (const bool reversed : {false, true}) {
      attempt([&](Trace &trace) { serialize_threads(trace, reversed); });
    }
  }

  void drop_chunks(std::size_t chunk) {
    for (std::size_t end = best_.commands.size(); end > 0 && !is_spent_();) {
      std::vector<std::uint32_t> indices(std::min(chunk, end));
      end -= indices.size();
      std::iota(indices.begin(), indices.end(), end);
      attempt([&](Trace &trace) { drop_commands(trace, indices); });
      end = std::min(end, best_.commands.size());
    }
  }

  void simplify(std::size_t index) {
    const Command command = best_.commands[index];
    const auto change = [&](auto edit) {
      return attempt([&](Trace &trace) { edit(trace.commands[index]); });
    };
    if (command.op == Op::churn) {
      change([](Command &c) { c.op = Op::repeat; });
    }
    if ((command.op == Op::on || command.op == Op::repeat) && unwrap(index)) {
      return;
    }
    if (command.op == Op::repeat && command.rounds > 1) {
      attempt([&](Trace &trace) { absorb_next_repeat(trace, index); });
      lower(best_.commands[index].rounds, [&](Trace &trace, std::uint32_t, std::uint32_t to) {
        trace.commands[index].rounds = to;
      });
    } else if (command.op == Op::make || command.op == Op::make_class) {
      change([](Command &c) { c.other = nil; });
      change([](Command &c) { c.value = nil; });
      change([](Command &c) { c.copies = Copies::fresh; });
      change([](Command &c) { c.forbids = false; });
    } else if (command.op == Op::on) {
      change([](Command &c) { c.hook = Callback::dying; });
    } else if (stores_value(command.op)) {
      simplify_policy(command, change);
      change([](Command &c) {
        c.has_expected = c.has_expected && c.op == Op::set;
        c.op = Op::set;
        c.other = nil;
      });
    }
    if (command.op == Op::autorelease) {
      change([](Command &c) { c.op = Op::release; });
    }
    simplify_optional_call(index);
    if (makes_object(command.op)) {
      change([](Command &c) { c = {.op = Op::make, .object = c.object, .line = c.line}; });
    }
    if (has_key(command.op)) {
      simplify_key(command.key);
    }
    if (command.value != nil && best_.names[command.value].original != nil) {
      change([&](Command &c) { c.value = best_.names[c.value].original; });
    }
  }

  /// These mostly share their code with set and get, where the same fault is easier to read.
  void simplify_optional_call(std::size_t index) {
    const Command command = best_.commands[index];
    const auto get = [&](Key key) {
      return Command{.op = Op::get, .object = command.object, .line = command.line, .key = key};
    };
    const auto becomes_a_get = [&](Key key) {
      return attempt([&](Trace &trace) { trace.commands[index] = get(key); });
    };
    if (command.op == Op::list) {
      std::vector<Key> keys;
      for (const Command &each : best_.commands) {
        if (stores_value(each.op) && keys.size() < 4 && std::ranges::count(keys, each.key) == 0) {
          keys.push_back(each.key);
        }
      }
      std::ignore = std::ranges::any_of(keys, becomes_a_get);
    } else if (command.op == Op::get_retained && !becomes_a_get(command.key)) {
      attempt([&](Trace &trace) {
        trace.commands[index] = get(command.key);
        make_atomic(trace);
      });
    } else if (stores_value(command.op) && command.op != Op::set && !becomes_a_get(command.key) &&
               command.op == Op::create) {
      attempt([&](Trace &trace) {
        trace.commands[index].op = Op::set;
        trace.commands[index].has_expected = false;
        trace.commands.insert(trace.commands.begin() + std::ptrdiff_t(index) + 1, get(command.key));
      });
    }
  }

  template <class Change> static void simplify_policy(const Command &command, Change change) {
    const std::array simpler{policy::retain_nonatomic, policy::copy_nonatomic,
                             policy::base(command.policy)};
    if (command.value == nil && change([](Command &c) { c.policy = policy::assign; })) {
      return;
    }
    for (const std::uint64_t number : simpler) {
      const bool is_simpler =
          (number & command.policy) == number || !policy::is_known(command.policy);
      if (is_simpler && change([&](Command &c) { c.policy = number; })) {
        return;
      }
    }
  }

  bool unwrap(std::size_t index) {
    return attempt([&](Trace &trace) {
      const auto at = [&](std::size_t offset) {
        return trace.commands.begin() + static_cast<std::ptrdiff_t>(offset);
      };
      trace.commands.erase(at(trace.last_of(index)));
      trace.commands.erase(at(index));
    });
  }

  /// Replaces a key everywhere: by the first key, or an unusual one by a new name.
  void simplify_key(Key key) {
    Key fresh{Key::Kind::named, best_.key_names.size()};
    for (const Command &command : best_.commands) {
      for (const Key used : {command.key, command.source}) {
        fresh.number = std::max(fresh.number, used.is_named() ? used.number + 1 : 0);
      }
    }
    const Key first = std::ranges::find_if(best_.commands, has_key, &Command::op)->key;
    for (const Key simpler : {first, fresh}) {
      const bool is_simpler =
          simpler.kind == Key::Kind::named && (simpler == first || key.kind != Key::Kind::named);
      if (is_simpler && attempt([&](Trace &trace) {
            for (Command &command : trace.commands) {
              command.key = has_key(command.op) && command.key == key ? simpler : command.key;
            }
          })) {
        return;
      }
    }
  }

  /// Lets one object stand in for a later one. An owner never becomes a value: that reads badly.
  void merge_objects() {
    for (std::size_t later = best_.commands.size(); later-- > 0 && !is_spent_();) {
      for (std::size_t earlier = 0; earlier < later && later < best_.commands.size(); ++earlier) {
        const Command &from = best_.commands[later];
        const Command &to = best_.commands[earlier];
        if (from.op == Op::make && to.op == Op::make && from.object != to.object &&
            is_owner(from.object) == is_owner(to.object) && merge(later, to.object)) {
          break;
        }
      }
    }
  }

  [[nodiscard]] bool is_owner(Name name) const {
    return std::ranges::any_of(
        best_.commands, [&](const Command &c) { return has_owner(c.op) && c.object == name; });
  }

  bool merge(std::size_t index, Name to) {
    const Name from = best_.commands[index].object;
    return attempt([&](Trace &trace) {
      trace.commands.erase(trace.commands.begin() + static_cast<std::ptrdiff_t>(index));
      for (Command &command : trace.commands) {
        rename_objects(command, [&](Name name) { return name == from ? to : name; });
      }
      drop_commands(trace, {});
    });
  }

  Trace best_;
  const std::function<bool(const Trace &)> &fails_;
  const std::function<bool()> &is_spent_;
  std::unordered_set<std::size_t> tried_;
  std::set<std::uint32_t> has_lowered_;
  bool improved_ = false;
};

} // namespace

Trace shrink(Trace trace, const std::function<bool(const Trace &)> &fails,
             const std::function<bool()> &is_spent) {
  return Shrinker(std::move(trace), fails, is_spent).run();
}

} // namespace assoc::kit
