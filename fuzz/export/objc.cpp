// The program is written from a transcript of the model, so the driver has already settled what is
// skipped, repeated and cleaned up, and each line is one plain runtime call.
#include "export.hpp"

#include "input_error.hpp"
#include "narrate.hpp"
#include "outcomes.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <set>

namespace assoc {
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
    const bool gives = Command{.op = event.call.op}.replies_with_object();
    switch (event.kind) {
    case Kind::call:
      if (makes_object(event.call.op)) {
        names.push_back(literal(narrator_.name(id)));
      }
      if (event.call.op != Op::reset) {
        write(statement(event));
      }
      break;
    case Kind::reply:
      if (gives || can_kill(event.call.op)) {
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
    const std::string key = fmt::format("(void *){:#x}", call.key);
    const std::string gives = "gives(" + literal(narrator_.call(event) + " gives");
    const auto slot = [&] {
      return fmt::format("&weak[{}]",
                         weak_slots.try_emplace(call.key, weak_slots.size()).first->second);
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
      return fmt::format("objc_storeWeak({}, {});", slot(), self);
    case Op::load:
      return fmt::format(
          "{{ id loaded = objc_loadWeakRetained({}); {}, loaded); objc_release(loaded); }}", slot(),
          gives);
    default:
      std::abort();
    }
  }

  Narrator narrator_;
  std::vector<std::tuple<char, Id, int>> open_{{}};
  std::map<Id, int> copies_;
};

} // namespace

std::string objc_program(const Trace &trace) {
  const auto refuse = [&](std::string_view why) {
    throw InputError(fmt::format("{}: error: cannot export it: {}", trace.file, why));
  };
  const Capabilities portable =
      Capabilities::parse("copy destructors system reuse class-change classes any-policy weak");
  if (const Capabilities missing = trace.needs().without(portable); !missing.empty()) {
    refuse("runtimes have no common way to do " + missing.text());
  }
  const auto outcomes = legal_outcomes(trace);
  const Script first(trace, outcomes[0]);
  std::string text = fmt::format("// A test of associated objects, exported by assoc.\n{}\nconst "
                                 "char *const outcomes[] = {{\n",
                                 prelude);
  for (const auto &outcome : outcomes) {
    const Script script(trace, outcome);
    if (script.bodies != first.bodies || script.names != first.names) {
      refuse("which of its commands run depends on the order of releases; shrink it first");
    }
    text += fmt::format("  {},\n", literal(script.steps));
  }
  text += fmt::format(
      "  NULL}};\nconst char *const names[] = {{{}, NULL}};\nid objects[{}], weak[{}];\n\n"
      "int hook(char event, int object) {{\n  static int copies[{}];\n  const int nth = event == "
      "'c' ? copies[object]++ : 0;\n",
      fmt::join(first.names, ", "), first.names.size(), first.weak_slots.size() + 1,
      first.names.size());
  for (const auto &[which, body] : first.bodies) {
    if (const auto &[event, id, nth] = which; event != 0) {
      text += fmt::format("  if (event == '{}' && object == {} && nth == {}) {{\n{}  }}\n", event,
                          id, nth, body);
    }
  }
  return text + fmt::format("  return 0;\n}}\n\nint main(void) {{\n  alarm(10); // A deadlock ends "
                            "the program.\n{}"
                            "  step(\"the trace\", \"ends\");\n  puts(\"right\");\n}}\n",
                            first.bodies.at({}));
}

} // namespace assoc
