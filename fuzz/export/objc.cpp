// The program is written from a transcript of the model, so the driver has already settled what is
// skipped, repeated and cleaned up, and each line is one plain runtime call.
#include "export.hpp"

#include "input_error.hpp"
#include "narrate.hpp"
#include "outcomes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <map>
#include <optional>

namespace assoc::kit {
namespace {

using Kind = Event::Kind;

constexpr std::string_view prelude =
#include "prelude.inc"
    ;

/// A C string literal. Octal escapes keep a name from ending it, or from forming a trigraph.
std::string literal(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    const bool plain = c >= ' ' && c < 0x7f && c != '"' && c != '\\' && c != '?';
    const std::string escape = c == '\n' ? "\\n" : fmt::format("\\{:03o}", c);
    quoted += plain ? std::string(1, char(c)) : escape;
  }
  return quoted + "\"";
}

std::string object(Id id) { return id == nil ? "nil" : fmt::format("objects[{}]", id); }
std::string class_or_plain(Id id) { return id == nil ? "(id)plain()" : object(id); }

class Script {
public:
  Script(const Trace &trace, std::span<const Event> events) : narrator_(trace, events) {
    for (std::size_t position = 0; position < events.size(); ++position) {
      follow(events[position]);
    }
    steps += "the trace ends\n";
  }

  /// The statements of main, under the key {0, 0, 0}, and of each hook: event, object, occurrence.
  std::map<std::tuple<char, Id, int>, std::string> bodies;
  std::string steps;
  std::vector<std::string> names{literal("nil")};
  std::map<std::uint64_t, std::size_t> weak_slots;

private:
  void write(const std::string &statement) {
    bodies[open_.back()] += fmt::format("{:{}}{}\n", "", open_.size() == 1 ? 2 : 4, statement);
  }

  void open(char event, Id id) { open_.emplace_back(event, id, event == 'c' ? copies_[id]++ : 0); }

  void step(const std::string &subject, std::string_view what) {
    steps += fmt::format("{} {}\n", subject, what);
  }

  void follow(const Event &event) {
    const Id id = event.call.object;
    const bool gives = gives_object(event.call.op);
    switch (event.kind) {
    case Kind::call:
      if (makes_object(event.call.op)) {
        names.push_back(literal(narrator_.name(id)));
      }
      if (event.call.op != Op::reset && event.call.op != Op::address) {
        write(statement(event));
      }
      break;
    case Kind::reply:
      if (event.call.op == Op::address) {
        addresses_[std::uint64_t(event.number)] = id;
      } else if (gives || can_kill(event.call.op)) {
        step(narrator_.call(event) + (gives ? " gives" : ""),
             gives ? narrator_.name(Id(event.number)) : "returns");
      }
      break;
    case Kind::dying:
      step(narrator_.name(id), "starts to die");
      open('d', id);
      break;
    case Kind::destruct:
      open_.back() = {'x', id, 0};
      write(fmt::format("step(names[{}], \"runs its ivar destructor\");", id));
      step(narrator_.name(id), "runs its ivar destructor");
      break;
    case Kind::freed:
      step(narrator_.name(id), "is freed");
      open_.pop_back();
      break;
    case Kind::copy:
      step(narrator_.name(id), "is copied");
      open('c', id);
      break;
    case Kind::copied:
      if (event.number == static_cast<Reply>(names.size())) {
        names.push_back(literal(narrator_.name(Id(event.number))));
      }
      write(fmt::format("return {};", event.number));
      open_.pop_back();
      break;
    default:
      break;
    }
  }

  static bool can_kill(Op op) {
    return op == Op::set || op == Op::remove || op == Op::release || op == Op::pop ||
           op == Op::dispose;
  }

  std::string statement(const Event &event) {
    const std::string code = runtime_call(event);
    return can_kill(event.call.op)
               ? fmt::format("{} step({}, \"returns\");", code, literal(narrator_.call(event)))
               : code;
  }

  std::string runtime_call(const Event &event) {
    const Call &call = event.call;
    const std::string self = object(call.object);
    const std::string key = addresses_.contains(call.key) ? object(addresses_.at(call.key))
                                                          : fmt::format("(void *){:#x}", call.key);
    const std::string gives = "gives(" + literal(narrator_.call(event) + " gives");
    const auto slot = [&](std::uint64_t number) {
      return fmt::format("&weak[{}]",
                         weak_slots.try_emplace(number, weak_slots.size()).first->second);
    };
    switch (call.op) {
    case Op::make:
      return fmt::format("{} = instance({}, {});", self, class_or_plain(call.value),
                         object(call.other));
    case Op::make_class:
      return fmt::format("{} = (id)subclass({});", self, class_or_plain(call.value));
    case Op::make_metaclass:
      return fmt::format("{} = (id)object_getClass({});", self, object(call.value));
    case Op::reclass:
      return fmt::format("object_setClass({}, {});", self,
                         call.value == nil ? "subclass((id)plain())"
                                           : "(Class)" + object(call.value));
    case Op::dispose:
      return fmt::format("objc_disposeClassPair((Class){});", self);
    case Op::retain:
      return fmt::format("objc_retain({});", self);
    case Op::release:
      return fmt::format("objc_release({});", self);
    case Op::set:
      return fmt::format("objc_setAssociatedObject({}, {}, {}, {:#x});", self, key,
                         object(call.value), call.policy);
    case Op::get:
      return fmt::format("{}, objc_getAssociatedObject({}, {}));", gives, self, key);
    case Op::remove:
      return fmt::format("objc_removeAssociatedObjects({});", self);
    case Op::push:
      return "pools[pool_count++] = objc_autoreleasePoolPush();";
    case Op::pop:
      return "objc_autoreleasePoolPop(pools[--pool_count]);";
    case Op::weak:
      return fmt::format("objc_storeWeak({}, {});", slot(call.key), self);
    case Op::autorelease:
      return fmt::format("objc_autorelease({});", self);
    case Op::copy_weak:
      return fmt::format("objc_copyWeak({}, {});", slot(call.key), slot(call.source));
    case Op::move_weak:
      return fmt::format("objc_moveWeak({0}, {1}); objc_destroyWeak({1}); *{1} = nil;",
                         slot(call.key), slot(call.source));
    case Op::destroy_weak:
      return fmt::format("objc_destroyWeak({0}); *{0} = nil;", slot(call.key));
    case Op::load:
      return fmt::format(
          "{{ id loaded = objc_loadWeakRetained({}); {}, loaded); objc_release(loaded); }}",
          slot(call.key), gives);
    default:
      std::abort();
    }
  }

  Narrator narrator_;
  std::vector<std::tuple<char, Id, int>> open_{{}};
  std::map<Id, int> copies_;
  std::map<std::uint64_t, Id> addresses_; // The model's, for those used as keys.
};

} // namespace

void print_objc_program(const Trace &trace) {
  const auto refuse = [&](std::string_view why) {
    throw InputError(fmt::format("{}: error: cannot export it: {}", trace.file, why));
  };
  const Capabilities portable = Capabilities::parse(
      "copy pools destructors system reuse class-change classes any-policy weak autorelease "
      "weak-copy weak-move weak-destroy addresses 64-bit-keys");
  if (const Capabilities missing = trace.needs().without(portable); !missing.empty()) {
    refuse("runtimes have no common way to do " + missing.text());
  }
  if (trace.has(Op::reset) || trace.has(Op::churn)) {
    refuse("a program can neither reset its runtime nor measure its memory");
  }
  // The outcomes may not fit in memory, so one pass checks them and another prints them.
  std::optional<Script> first;
  for_each_outcome(trace, [&](std::span<const Event> events) {
    const Script script(trace, events);
    const Script &usual = first ? *first : first.emplace(script);
    if (script.bodies != usual.bodies || script.names != usual.names) {
      refuse("which of its commands run depends on the order of releases; shrink it first");
    }
  });
  const Script &script = first.value(); // NOLINT(*-optional-access): every trace has an outcome.
  fmt::print("// A test of associated objects, exported by assoc.\n{}\n"
             "const char *const outcomes[] = {{\n",
             prelude);
  for_each_outcome(trace, [&](std::span<const Event> events) {
    fmt::print("  {},\n", literal(Script(trace, events).steps));
  });
  fmt::print("  NULL}};\nconst char *const names[] = {{{}, NULL}};\nid objects[{}], weak[{}];\n\n"
             "int hook(char event, int object) {{\n  static int copies[{}];\n"
             "  const int nth = event == 'c' ? copies[object]++ : 0;\n",
             fmt::join(script.names, ", "), script.names.size(), script.weak_slots.size() + 1,
             script.names.size());
  for (const auto &[which, body] : script.bodies) {
    if (const auto &[event, id, nth] = which; event != 0) {
      fmt::print("  if (event == '{}' && object == {} && nth == {}) {{\n{}  }}\n", event, id, nth,
                 body);
    }
  }
  fmt::print(
      "  return 0;\n}}\n\nint main(void) {{\n  alarm(10); // A deadlock ends the program.\n{}"
      "  step(\"the trace\", \"ends\");\n  puts(\"right\");\n}}\n",
      script.bodies.at({}));
}

} // namespace assoc::kit
