#include "explain.hpp"

#include "expectation.hpp"
#include "narrate.hpp"
#include "print.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace assoc {
namespace {

using Kind = Event::Kind;

constexpr std::size_t short_trace = 30;

/// The middle of a long output goes, since some languages put an error first and others last.
std::string excerpt(std::string_view output) {
  constexpr std::size_t most = 16;
  std::vector<std::string> lines;
  std::istringstream stream{std::string(output)};
  for (std::string line; std::getline(stream, line);) {
    if (!line.empty()) {
      lines.push_back(line.substr(0, 300));
    }
  }
  if (lines.size() > most) {
    lines.erase(lines.begin() + (most / 2) + 1, lines.end() - (most / 2));
    lines[most / 2] = "...";
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string listing(const Trace &trace, std::uint32_t at_fault) {
  const std::size_t centre = std::min<std::size_t>(at_fault, trace.commands.size());
  std::string text;
  std::size_t depth = 0;
  for (std::size_t index = 0; index < trace.commands.size(); ++index) {
    const Command &command = trace.commands[index];
    depth -= command.op == Op::end ? 1 : 0;
    if (trace.commands.size() <= short_trace || (index + 4 >= centre && index <= centre + 2)) {
      text += fmt::format("{} {:4} | {:{}}{}\n", index == at_fault ? '>' : ' ', command.line, "",
                          2 * depth, command_text(trace, command));
    }
    depth += opens_block(command.op) ? 1 : 0;
  }
  return text;
}

std::string context(const Trial &trial, const Narrator &narrator, std::vector<std::size_t> open) {
  std::vector<std::string> steps;
  if (open.size() > 6) {
    open.erase(open.begin() + 1, open.end() - 5);
  }
  for (const std::size_t position : open) {
    const Event &event = trial.events[position];
    if (event.kind == Kind::dying) {
      steps.push_back("dealloc of " + narrator.name(event.call.object));
    } else if (event.command == Event::no_command) {
      steps.push_back(fmt::format("'{}' {}", narrator.call(event),
                                  position < 3 ? "at the start" : "at the end of the trace"));
    } else {
      const Command &command = trial.trace.commands[event.command];
      steps.push_back(fmt::format("'{}' ({}line {})", narrator.call(event),
                                  command.op == event.call.op ? "" : "by the driver, for ",
                                  command.line));
    }
  }
  return fmt::format("{}", fmt::join(steps, " > "));
}

void explain_rule(const Trial &trial, const Narrator &narrator, Explanation &e) {
  const Verdict &verdict = trial.verdict;
  const bool at_event = verdict.position < trial.events.size();
  e.kind = verdict.stop == Stop::none ? "mismatch" : word_for(stop_names, verdict.stop);
  e.rule = info(verdict.rule).id;
  e.sentence = info(verdict.rule).sentence;
  if (verdict.stop != Stop::none) {
    e.seen = trial.detail;
  } else {
    e.seen = at_event ? narrator.clause(trial.events[verdict.position]) : "the trace ends";
  }
  if (verdict.allowed) {
    Event allowed = *verdict.allowed;
    const auto open = narrator.open_at(verdict.position);
    allowed.command = open.empty() ? Event::no_command : trial.events[open.back()].command;
    e.allowed = narrator.clause(allowed);
    if (allowed.kind == Kind::dying && verdict.stop == Stop::none) {
      e.seen += fmt::format(", with {} still alive", narrator.name(allowed.call.object));
    }
  } else {
    e.allowed =
        trial.trace.has_threads() && at_event ? "no order of these calls explains that" : "";
  }
}

void explain_expectation(const Trial &trial, const Narrator &narrator, Explanation &e) {
  const Event &event = trial.events[trial.verdict.position];
  e.kind = "expectation";
  e.sentence = "the expectation is wrong: the port did as the specification says";
  if (event.kind == Kind::observed) {
    e.seen = fmt::format("{} is {}", narrator.name(event.call.object),
                         word_for(life_words, event.number));
  } else {
    const Reply reply = reply_before(trial.events, trial.verdict.position);
    e.seen = fmt::format("'{}' gives {}", narrator.call(event),
                         event.call.op == Op::list ? std::to_string(reply)
                                                   : narrator.result(event.call.op, reply));
  }
}

void explain_inconclusive(const Trial &trial, Explanation &e) {
  e.kind = "inconclusive";
  if (trial.verdict.position == trial.events.size()) {
    e.sentence = "the search for an order of the threads' calls ran out of budget";
  } else if (const Event &event = trial.events[trial.verdict.position];
             event.kind == Kind::skipped) {
    e.sentence = fmt::format("this expectation was skipped, because {}",
                             word_for(skip_reasons, event.number));
  } else {
    e.sentence = "this expectation was never reached";
  }
}

} // namespace

Explanation explain(const Trial &trial) {
  const Narrator narrator(trial.trace, trial.events);
  const Verdict &verdict = trial.verdict;
  Explanation e;
  e.file = trial.trace.file;
  e.output = excerpt(trial.output);
  if (verdict.kind == Verdict::Kind::broken_rule) {
    explain_rule(trial, narrator, e);
  } else if (verdict.kind == Verdict::Kind::wrong_expectation) {
    explain_expectation(trial, narrator, e);
  } else {
    explain_inconclusive(trial, e);
  }

  const bool at_event = verdict.position < trial.events.size();
  std::uint32_t command = at_event ? trial.events[verdict.position].command : Event::no_command;
  if (trial.trace.has_threads()) {
    e.timeline = narrator.timeline(verdict.position);
  } else if (verdict.failed()) {
    std::vector<std::size_t> open = narrator.open_at(verdict.position);
    command = at_event || open.empty() ? command : trial.events[open.back()].command;
    const bool says_it_all = open.size() == 1 && command != Event::no_command &&
                             trial.trace.commands[command].op == trial.events[open[0]].call.op;
    e.during = says_it_all ? "" : context(trial, narrator, std::move(open));
  }
  const std::vector<Command> &commands = trial.trace.commands;
  e.line =
      commands.empty() ? 0 : commands[std::min<std::size_t>(command, commands.size() - 1)].line;
  e.listing = listing(trial.trace, command);
  e.trace = commands.size() <= 10 * short_trace ? trace_text(trial.trace) : "";
  return e;
}

Explanation explain_start(const std::string &port, const Sandbox::Ending &ending) {
  Explanation e;
  e.file = port;
  e.kind = word_for(stop_names, ending.stop);
  e.sentence = fmt::format("the port did not get through its handshake [{}]", e.kind);
  e.seen = ending.detail;
  e.output = excerpt(ending.output);
  return e;
}

std::string skipped_note(const Trial &trial) {
  const auto first = std::ranges::find(trial.events, Kind::skipped, &Event::kind);
  if (first == trial.events.end()) {
    return "";
  }
  return fmt::format("{} skipped, the first at line {}, because {}",
                     std::ranges::count(trial.events, Kind::skipped, &Event::kind),
                     trial.trace.commands[first->command].line,
                     word_for(skip_reasons, first->number));
}

} // namespace assoc
