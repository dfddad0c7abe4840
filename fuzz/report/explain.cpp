#include "explain.hpp"

#include "expectation.hpp"
#include "narrate.hpp"
#include "print.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

namespace assoc::kit {
namespace {

using Kind = Event::Kind;

constexpr std::size_t short_trace = 30;

/// From a sanitizer's or a panic's diagnosis if there is one. Otherwise the middle goes, since some
/// languages put an error first and others last.
std::string excerpt(std::string_view output) {
  constexpr std::size_t most = 16;
  std::vector<std::string> lines;
  std::istringstream stream{std::string(output)};
  for (std::string line; std::getline(stream, line);) {
    if (!line.empty()) {
      lines.push_back(line.substr(0, 300));
    }
  }
  const auto has = [](const std::string &line, const char *mark) {
    return line.find(mark) != std::string::npos;
  };
  const auto diagnosis = std::ranges::find_if(lines, [&](const std::string &line) {
    return has(line, "Sanitizer: ") || has(line, "panicked at") || has(line, "runtime error: ");
  });
  if (diagnosis != lines.end()) {
    lines.erase(lines.begin(), diagnosis);
    const auto summary =
        std::ranges::find_if(lines, [](auto &line) { return line.starts_with("SUMMARY: "); });
    const std::string last =
        summary < lines.begin() + std::min(most, lines.size()) || summary == lines.end()
            ? "..."
            : "...\n" + *summary;
    if (lines.size() > most) {
      lines.resize(most);
      lines.push_back(last);
    }
  } else if (lines.size() > most) {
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

class Explainer {
public:
  explicit Explainer(const Trial &trial)
      : trial_(trial), verdict_(trial.verdict), events_(trial.events()),
        fault_(verdict_.position < events_.size() ? &events_[verdict_.position] : nullptr),
        open_(open_at(events_, verdict_.position)), narrator_(trial.trace, up_to_the_next_reset()) {
  }

  Explanation explain() && {
    e_.file = trial_.trace.file;
    e_.output = excerpt(trial_.ending.output);
    if (verdict_.kind == Verdict::Kind::broken_rule) {
      explain_rule();
    } else if (verdict_.kind == Verdict::Kind::wrong_expectation) {
      explain_expectation();
    } else {
      explain_inconclusive();
    }
    show_place();
    return std::move(e_);
  }

private:
  [[nodiscard]] std::span<const Event> up_to_the_next_reset() const {
    const auto after = events_.subspan(std::min(verdict_.position + 1, events_.size()));
    const auto reset =
        std::ranges::find_if(after, [](auto &each) { return each.is_call(Op::reset); });
    return events_.first(events_.size() - (after.end() - reset));
  }

  [[nodiscard]] std::string step_text(std::size_t position) const {
    const Event &event = events_[position];
    if (event.kind == Kind::dying) {
      return "the dealloc of " + narrator_.name(event.call.object);
    }
    if (event.command == Event::no_command) {
      return fmt::format("'{}' {}", narrator_.call(event),
                         position < 3 ? "at the start" : "at the end of the trace");
    }
    const Command &command = trial_.trace.commands[event.command];
    return fmt::format("'{}' ({}line {})", narrator_.call(event),
                       command.op == event.call.op ? "" : "by the driver, for ", command.line);
  }

  [[nodiscard]] std::string context() const {
    std::vector<std::string> steps;
    for (std::size_t index = 0; index < open_.size(); ++index) {
      if (index == 0 || index + 5 >= open_.size()) {
        steps.push_back(step_text(open_[index]));
      }
    }
    return fmt::format("{}", fmt::join(steps, " > "));
  }

  /// The innermost call under way, as in " in 'get o k'".
  [[nodiscard]] std::string in_call(std::string_view preposition) const {
    const auto last = std::find_if(open_.rbegin(), open_.rend(), [&](std::size_t position) {
      return events_[position].kind == Kind::call;
    });
    return last == open_.rend()
               ? ""
               : fmt::format(" {} '{}'", preposition, narrator_.call(events_[*last]));
  }

  [[nodiscard]] std::string summary() const {
    const Event allowed = verdict_.allowed.value_or(Event{});
    if (verdict_.stop != Stop::none) {
      return fmt::format("{}{}", trial_.detail(),
                         verdict_.overlapped ? ", in a race" : in_call("during"));
    }
    switch (verdict_.symptom) {
    case Symptom::wrong_reply:
      return allowed.kind == Kind::reply && fault_->kind == Kind::reply
                 ? fmt::format("{}, and should give {}", e_.seen,
                               narrator_.result(allowed.call.op, allowed.number))
                 : "the list of keys is wrong";
    case Symptom::early_death:
      return fmt::format("{} dies too soon{}", narrator_.name(fault_->call.object),
                         in_call("during"));
    case Symptom::late_death:
      if (fault_ == nullptr || fault_->command == Event::no_command) {
        return narrator_.name(allowed.call.object) + " is still alive when nothing holds it";
      }
      return fmt::format("{} should die{}, and does not", narrator_.name(allowed.call.object),
                         in_call("during"));
    case Symptom::race:
      if (allowed.kind == Kind::dying) {
        return fmt::format("after a race, {} is still alive when nothing holds it",
                           narrator_.name(allowed.call.object));
      }
      return fmt::format("{}, which no order of the racing calls explains", e_.seen);
    default:
      return e_.allowed.empty()
                 ? e_.seen
                 : fmt::format("{}, but what should come next is that {}", e_.seen, e_.allowed);
    }
  }

  void explain_rule() {
    e_.kind = verdict_.stop == Stop::none ? "mismatch" : stop_words[verdict_.stop];
    e_.rule = info(verdict_.rule).id;
    e_.sentence = info(verdict_.rule).sentence;
    if (verdict_.stop != Stop::none) {
      e_.seen = trial_.detail();
      e_.stack = describe_stack(trial_.ending.modules, trial_.ending.stack);
    } else {
      e_.seen = fault_ != nullptr ? narrator_.clause(*fault_) : "the trace ends";
    }
    if (verdict_.allowed) {
      Event allowed = *verdict_.allowed;
      allowed.command = open_.empty() ? Event::no_command : events_[open_.back()].command;
      e_.allowed = narrator_.clause(allowed);
      if (allowed.kind == Kind::dying && verdict_.stop == Stop::none) {
        e_.seen += fmt::format(", with {} still alive", narrator_.name(allowed.call.object));
      }
    } else if (fault_ != nullptr && fault_->thread != 0) {
      e_.allowed = "no order of these calls explains that";
    }
    e_.summary = summary();
  }

  void explain_expectation() {
    e_.kind = "expectation";
    e_.sentence = "the expectation is wrong: the port did as the specification says";
    if (fault_->kind == Kind::observed) {
      e_.seen = fmt::format("{} is {}", narrator_.name(fault_->call.object),
                            life_words[Life(fault_->number)]);
    } else {
      const Reply reply = reply_before(events_, verdict_.position);
      e_.seen = fmt::format("'{}' gives {}", narrator_.call(*fault_),
                            fault_->call.op == Op::list ? std::to_string(reply)
                                                        : narrator_.result(fault_->call.op, reply));
    }
    e_.summary = e_.seen;
  }

  void explain_inconclusive() {
    e_.kind = "inconclusive";
    if (fault_ == nullptr || fault_->kind == Kind::race) {
      e_.sentence = "the search for an order of the threads' calls ran out of budget";
    } else if (fault_->kind == Kind::skipped) {
      e_.sentence = fmt::format("this expectation was skipped, because {}",
                                skip_reasons[Skip(fault_->number)]);
    } else {
      e_.sentence = "this expectation was never reached";
    }
    e_.summary = e_.sentence;
  }

  void show_race() {
    e_.timeline = narrator_.timeline(events_, verdict_.position);
    for (const Event &event : events_) {
      if (event.kind == Kind::preempted && event.number != 0) {
        e_.stopped_at += fmt::format(
            "{}{}: {}", e_.stopped_at.empty() ? "" : "\n", thread_title(event.thread),
            fmt::join(describe_code(trial_.ending.modules, std::uintptr_t(event.number)),
                      "\n  inlined in "));
      }
    }
  }

  void show_place() {
    const std::vector<Command> &commands = trial_.trace.commands;
    std::uint32_t command = fault_ != nullptr ? fault_->command : Event::no_command;
    command = fault_ != nullptr || open_.empty() ? command : events_[open_.back()].command;
    if (trial_.trace.has(Op::thread)) {
      show_race();
    } else if (verdict_.failed()) {
      const bool says_it_all = open_.size() == 1 && command != Event::no_command &&
                               commands[command].op == events_[open_[0]].call.op;
      e_.during = says_it_all ? "" : context();
    }
    e_.line =
        commands.empty() ? 0 : commands[std::min<std::size_t>(command, commands.size() - 1)].line;
    e_.listing = listing(trial_.trace, command);
    e_.trace = commands.size() <= 10 * short_trace ? trace_text(trial_.trace) : "";
  }

  const Trial &trial_;
  const Verdict &verdict_;
  std::span<const Event> events_;
  const Event *fault_; // Null if the run ended first.
  std::vector<std::size_t> open_;
  Narrator narrator_;
  Explanation e_;
};

} // namespace

Explanation explain(const Trial &trial) { return Explainer(trial).explain(); }

Explanation explain_start(const IsolatedRunner &runner) {
  const PortFault fault = runner.start_fault().value_or(PortFault(Stop::none, ""));
  Explanation e;
  e.file = runner.source().name;
  e.kind = stop_words[fault.stop];
  e.sentence = fmt::format("the port did not get through its handshake [{}]", e.kind);
  e.summary = e.seen = fault.what();
  e.output = excerpt(runner.start().output);
  return e;
}

std::string skipped_note(const Trial &trial) {
  const auto first = std::ranges::find(trial.events(), Kind::skipped, &Event::kind);
  if (first == trial.events().end()) {
    return "";
  }
  return fmt::format("{} skipped, the first at line {}, because {}",
                     std::ranges::count(trial.events(), Kind::skipped, &Event::kind),
                     trial.trace.commands[first->command].line, skip_reasons[Skip(first->number)]);
}

} // namespace assoc::kit
