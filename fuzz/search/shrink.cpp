#include "shrink.hpp"

#include "edit.hpp"
#include "print.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_set>
#include <utility>

namespace assoc {
namespace {

class Shrinker {
public:
  Shrinker(Trace trace, const std::function<bool(const Trace &)> &fails)
      : best_(std::move(trace)), fails_(fails) {}

  Trace run() {
    for (improved_ = true; std::exchange(improved_, false);) {
      for (std::size_t chunk = std::bit_floor(best_.commands.size()); chunk > 0; chunk /= 2) {
        drop_chunks(chunk);
      }
      for (std::size_t index = 0; index < best_.commands.size(); ++index) {
        simplify(index);
      }
      merge_objects();
    }
    return std::move(best_);
  }

private:
  template <class Edit> bool attempt(Edit edit) {
    Trace candidate = best_;
    edit(candidate);
    // Running a candidate can take a whole time-out, so none is run twice.
    const std::string text = trace_text(candidate);
    if (!tried_.insert(std::hash<std::string>{}(text)).second || text == trace_text(best_) ||
        !fails_(candidate)) {
      return false;
    }
    best_ = std::move(candidate);
    improved_ = true;
    return true;
  }

  void drop_chunks(std::size_t chunk) {
    for (std::size_t end = best_.commands.size(); end > 0;) {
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
    if ((command.op == Op::on || command.op == Op::repeat) && unwrap(index)) {
      return;
    }
    if (command.op == Op::repeat) {
      for (std::uint64_t step = command.number / 2; step > 0; step /= 2) {
        while (best_.commands[index].number > step &&
               change([&](Command &c) { c.number -= step; })) {
        }
      }
    } else if (command.op == Op::make || command.op == Op::make_class) {
      change([](Command &c) { c.other = nil; });
      change([](Command &c) { c.value = nil; });
      change([](Command &c) { c.copies = Copies::fresh; });
      change([](Command &c) { c.number = 0; });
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

  template <class Change> static void simplify_policy(const Command &command, Change change) {
    const std::array simpler{policy::retain_nonatomic, policy::copy_nonatomic,
                             policy::base(command.number)};
    if (command.value == nil && change([](Command &c) { c.number = policy::assign; })) {
      return;
    }
    for (const std::uint64_t number : simpler) {
      const bool is_simpler =
          (number & command.number) == number || policy_name(command.number).empty();
      if (is_simpler && change([&](Command &c) { c.number = number; })) {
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
      if (command.key.kind != Key::Kind::address) {
        fresh.number = std::max(fresh.number, command.key.number + 1);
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
    for (std::size_t later = best_.commands.size(); later-- > 0;) {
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
        for (Name *name : {&command.object, &command.value, &command.other}) {
          *name = *name == from ? to : *name;
        }
      }
      drop_commands(trace, {});
    });
  }

  Trace best_;
  const std::function<bool(const Trace &)> &fails_;
  std::unordered_set<std::size_t> tried_;
  bool improved_ = false;
};

} // namespace

Trace shrink(Trace trace, const std::function<bool(const Trace &)> &fails) {
  return Shrinker(std::move(trace), fails).run();
}

} // namespace assoc
