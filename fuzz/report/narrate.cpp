#include "narrate.hpp"

#include "print.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace assoc {

using Kind = Event::Kind;

Narrator::Narrator(const Trace &trace, std::span<const Event> events)
    : trace_(trace), events_(events), names_{"nil"} {
  std::map<Name, int> uses;
  std::map<Id, int> copies;
  for (const Event &event : events) {
    if (event.kind == Kind::call && makes_object(event.call.op)) {
      const Name made = trace.commands[event.command].object;
      const int use = ++uses[made];
      names_.push_back(name_text(trace, made) + (use == 1 ? "" : fmt::format("[{}]", use)));
    } else if (event.kind == Kind::copied) {
      const int nth = ++copies[event.call.object];
      if (event.number == static_cast<Reply>(names_.size())) {
        names_.push_back(fmt::format("{}.{}", name(event.call.object), nth));
      }
    }
  }
}

std::string Narrator::name(Id id) const {
  return id < names_.size() ? names_[id] : fmt::format("object {}", id);
}

std::string Narrator::call(const Event &event) const {
  const Call &made = event.call;
  if (event.command != Event::no_command && trace_.commands[event.command].op == made.op) {
    Command command = trace_.commands[event.command];
    command.has_expected = false;
    return command_text(trace_, command);
  }
  // The driver's own calls.
  const std::string word(made.op == Op::reset ? "reset" : word_for(command_words, made.op));
  return made.object == nil ? word : fmt::format("{} {}", word, name(made.object));
}

std::string Narrator::result(Op op, Reply reply) const {
  const bool gives_object = Command{.op = op}.replies_with_object();
  if (gives_object && reply >= 0) {
    return reply > UINT32_MAX ? "no such object" : name(static_cast<Id>(reply));
  }
  if (reply <= 0 && reply >= mismatch) {
    return std::string(word_for(status_words, -reply));
  }
  return reply == unknown_object ? "an unknown pointer" : std::to_string(reply);
}

std::string Narrator::clause(const Event &event) const {
  const std::string object = name(event.call.object);
  switch (event.kind) {
  case Kind::dying:
    return object + " starts to die";
  case Kind::destruct:
    return fmt::format("the ivar destructor of {} runs", object);
  case Kind::copy:
  case Kind::copied:
    return object + " is copied";
  case Kind::notice:
    return fmt::format("the notice of {} runs", object);
  case Kind::freed:
    return object + " is freed";
  case Kind::listed:
    return fmt::format("key {:#x} is listed", event.call.key);
  case Kind::reply:
    if (event.number == 0 && !Command{.op = event.call.op}.replies_with_object()) {
      return fmt::format("'{}' returns", call(event));
    }
    return fmt::format("'{}' gives {}", call(event), result(event.call.op, event.number));
  default:
    return fmt::format("'{}' begins", call(event));
  }
}

std::vector<std::size_t> Narrator::open_at(std::size_t position) const {
  std::vector<std::size_t> open;
  for (std::size_t index = 0; index < position; ++index) {
    const Kind kind = events_[index].kind;
    if (kind == Kind::call || kind == Kind::dying) {
      open.push_back(index);
    } else if ((kind == Kind::reply || kind == Kind::freed) && !open.empty()) {
      open.pop_back();
    }
  }
  return open;
}

std::string Narrator::story() const {
  std::string text;
  std::size_t depth = 0;
  for (std::size_t index = 0; index < events_.size(); ++index) {
    const Event &event = events_[index];
    const bool answered = index + 1 < events_.size() && events_[index + 1].kind == Kind::reply;
    const bool is_quiet_chore = event.command == Event::no_command && answered;
    depth -= event.kind == Kind::reply || event.kind == Kind::freed ? 1 : 0;
    std::string line;
    if (event.kind == Kind::call && !is_quiet_chore) {
      line = call(event) + (event.command == Event::no_command ? "  (at the end)" : "");
    } else if (event.kind == Kind::reply && (event.number != 0 || event.call.op == Op::get)) {
      text.insert(text.size() - 1,
                  events_[index - 1].kind == Kind::call ? " " : "\n" + std::string(2 * depth, ' '));
      text.insert(text.size() - 1, "=> " + result(event.call.op, event.number));
    } else if (event.kind < Kind::call) {
      line = clause(event);
    } else if (event.kind == Kind::skipped) {
      line = command_text(trace_, trace_.commands[event.command]) + "  (skipped)";
    }
    text += line.empty() ? "" : std::string(2 * depth, ' ') + line + "\n";
    depth += event.kind == Kind::call || event.kind == Kind::dying ? 1 : 0;
  }
  return text;
}

std::vector<std::vector<std::string>> Narrator::timeline(std::size_t last) const {
  const auto race = std::ranges::find(events_, Kind::race, &Event::kind);
  const std::size_t columns =
      events_.empty() ? 0 : 1U + std::ranges::max(events_, {}, &Event::thread).thread;
  std::vector<std::vector<std::string>> rows;
  for (std::size_t index = race - events_.begin(); index < events_.size(); ++index) {
    const Event &event = events_[index];
    const bool is_pool_edge =
        event.call.op == Op::push || (event.call.op == Op::pop && event.kind == Kind::reply);
    const bool shown =
        event.thread != 0
            ? event.kind <= Kind::reply && event.kind != Kind::freed && !is_pool_edge
            : index <= last && event.kind == Kind::reply && event.command != Event::no_command;
    if (shown || index == last) {
      rows.emplace_back(columns)[event.thread] = clause(event) + (index == last ? "  <--" : "");
    }
  }
  return rows;
}

} // namespace assoc
