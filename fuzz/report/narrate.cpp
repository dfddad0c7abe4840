#include "narrate.hpp"

#include "print.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assoc::kit {
namespace {

using Kind = Event::Kind;

bool opens(const Event &event) { return event.kind == Kind::call || event.kind == Kind::dying; }
bool closes(const Event &event) { return event.kind == Kind::reply || event.kind == Kind::freed; }

/// Keeps the rows round each preemption, and the last few.
void shorten(Timeline &rows, const std::vector<std::size_t> &marks) {
  constexpr std::size_t reach = 6;
  Timeline kept;
  bool is_skipping = false;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const bool is_near = std::ranges::any_of(
        marks, [&](std::size_t mark) { return index + reach >= mark && index <= mark + reach; });
    if (is_near) {
      kept.push_back(rows[index]);
    } else if (!is_skipping) {
      kept.emplace_back(rows[index].size(), "...");
    }
    is_skipping = !is_near;
  }
  rows = std::move(kept);
}

} // namespace

Narrator::Narrator(const Trace &trace, std::span<const Event> events) : trace_(trace) {
  std::ranges::for_each(events, [&](const Event &event) { hear(event); });
}

void Narrator::hear(const Event &event) {
  if (event.is_call(Op::reset)) {
    names_.resize(1);
    uses_.clear();
    copies_.clear();
  } else if (event.kind == Kind::call && makes_object(event.call.op)) {
    const Name made = trace_.commands[event.command].object;
    const int use = ++uses_[made];
    const bool is_numbered = use > 1 || trace_.names[made].per_round;
    names_.push_back(name_text(trace_, made) + (is_numbered ? fmt::format("[{}]", use) : ""));
  } else if (event.kind == Kind::copied) {
    const int nth = ++copies_[event.call.object];
    if (event.number == std::ssize(names_)) {
      names_.push_back(fmt::format("{}.{}", name(event.call.object), nth));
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
  const std::string word(about(made.op).word);
  return made.object == nil ? word : fmt::format("{} {}", word, name(made.object));
}

std::string Narrator::result(Op op, Reply reply) const {
  if (gives_object(op) && reply >= 0) {
    return reply > UINT32_MAX ? "no such object" : name(static_cast<Id>(reply));
  }
  if (!status_words[reply].empty()) {
    return std::string(status_words[reply]);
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
  case Kind::preempted:
    return "-- preempted --";
  case Kind::waits:
    return "-- waits for the others --";
  case Kind::measured:
    return event.number == 1 ? "the sanitizer finds a leak"
                             : fmt::format("each round leaks about {} bytes", event.number);
  case Kind::reply:
    if (event.number == 0 && !gives_object(event.call.op)) {
      return fmt::format("'{}' returns", call(event));
    }
    return fmt::format("'{}' gives {}", call(event), result(event.call.op, event.number));
  default:
    return fmt::format("'{}' begins", call(event));
  }
}

std::string Narrator::log_line(const Event &event) {
  hear(event);
  depth_ -= event.thread == 0 && closes(event) && depth_ > 0 ? 1 : 0;
  const std::size_t depth = std::min<std::size_t>(depth_, 40);
  depth_ += event.thread == 0 && opens(event) ? 1 : 0;
  std::string text;
  if (event.kind == Kind::skipped) {
    text = fmt::format("'{}' is skipped, because {}",
                       command_text(trace_, trace_.commands[event.command]),
                       skip_reasons[Skip(event.number)]);
  } else if (event.kind == Kind::call) {
    const Call &made = event.call;
    text = fmt::format("{}  (object {}, value {}, other {}, key {:#x}, policy {:#x})",
                       clause(event), made.object, made.value, made.other, made.key, made.policy);
  } else if (event.kind == Kind::reply || event.kind == Kind::preempted || event.is_callback()) {
    text = clause(event);
  } else {
    return "";
  }
  return fmt::format(
      "{:>5} | {}{:{}}{}\n",
      event.command == Event::no_command ? "" : std::to_string(trace_.commands[event.command].line),
      event.thread == 0 ? "" : thread_title(event.thread) + ": ", "", 2 * depth, text);
}

std::string Narrator::story(std::span<const Event> events) {
  std::string text;
  std::size_t depth = 0;
  for (std::size_t index = 0; index < events.size(); ++index) {
    const Event &event = events[index];
    hear(event);
    const bool answered = index + 1 < events.size() && events[index + 1].kind == Kind::reply;
    const bool is_quiet_chore = event.command == Event::no_command && answered;
    depth -= closes(event) ? 1 : 0;
    std::string line;
    if (event.kind == Kind::call && !is_quiet_chore) {
      line = call(event) + (event.command == Event::no_command ? "  (at the end)" : "");
    } else if (event.kind == Kind::reply && event.call.op != Op::address &&
               (event.number != 0 || gives_object(event.call.op))) {
      text.insert(text.size() - 1,
                  events[index - 1].kind == Kind::call ? " " : "\n" + std::string(2 * depth, ' '));
      text.insert(text.size() - 1, "=> " + result(event.call.op, event.number));
    } else if (event.is_callback()) {
      line = clause(event);
    } else if (event.kind == Kind::skipped) {
      line = command_text(trace_, trace_.commands[event.command]) + "  (skipped)";
    }
    text += line.empty() ? "" : std::string(2 * depth, ' ') + line + "\n";
    depth += opens(event) ? 1 : 0;
  }
  return text;
}

Timeline Narrator::timeline(std::span<const Event> events, std::size_t last) const {
  const auto race = std::ranges::find(events, Kind::race, &Event::kind);
  const std::size_t columns =
      events.empty() ? 0 : 1U + std::ranges::max(events, {}, &Event::thread).thread;
  Timeline rows;
  std::vector<std::size_t> marks;
  for (std::size_t index = race - events.begin(); index < events.size(); ++index) {
    const Event &event = events[index];
    const bool is_answered = index + 1 < events.size() && events[index + 1].kind == Kind::reply;
    const bool is_pool_edge =
        event.call.op == Op::push ||
        (event.call.op == Op::pop && (event.kind == Kind::reply || is_answered));
    const bool is_quiet = event.kind == Kind::blank || event.kind == Kind::freed ||
                          event.kind == Kind::copied || is_pool_edge;
    const bool shown = event.thread != 0 ? !is_quiet
                                         : index <= last && event.kind == Kind::reply &&
                                               event.command != Event::no_command;
    if (index == last || event.kind == Kind::preempted) {
      marks.push_back(rows.size());
    }
    if (shown || index == last) {
      rows.emplace_back(columns)[event.thread] = clause(event) + (index == last ? "  <--" : "");
    }
  }
  if (marks.push_back(rows.size()); rows.size() > 40) {
    shorten(rows, marks);
  }
  return rows;
}

std::vector<std::size_t> open_at(std::span<const Event> events, std::size_t position) {
  std::vector<std::size_t> open;
  for (std::size_t index = 0; index < position; ++index) {
    if (events[index].thread == 0 && opens(events[index])) {
      open.push_back(index);
    } else if (events[index].thread == 0 && closes(events[index]) && !open.empty()) {
      open.pop_back();
    }
  }
  return open;
}

} // namespace assoc::kit
