#include "print.hpp"

#include <fmt/format.h>

namespace assoc::kit {
namespace {

std::string policy_text(Policy number) {
  const auto *found = std::ranges::find(policy_names, policy::base(number), &PolicyName::number);
  if (found == policy_names.end()) {
    return fmt::format("{:#x}", number);
  }
  return fmt::format("{}{}", found->name, policy::is_system(number) ? " system" : "");
}

/// What follows the word `new`.
std::string traits_text(const Trace &trace, const Command &command) {
  std::string text = " " + name_text(trace, command.object);
  const auto add_if = [&](bool applies, std::string_view word, std::string_view operand = {}) {
    text += applies ? fmt::format(" {}{}{}", word, operand.empty() ? "" : " ", operand) : "";
  };
  add_if(command.op != Op::make, about(command.op).word);
  add_if(command.value != nil, "of", name_text(trace, command.value));
  add_if(command.other != nil, "at", name_text(trace, command.other));
  add_if(command.forbids, "forbids");
  add_if(command.copies != Copies::fresh, "copies", copies_words[command.copies]);
  return text;
}

std::string expected_text(const Trace &trace, const Command &command) {
  if (command.expects_object()) {
    return name_text(trace, static_cast<Name>(command.expected));
  }
  return about(command.op).result == Result::key_count
             ? std::to_string(command.expected)
             : std::string(status_words[command.expected]);
}

/// The lines that come before the commands.
std::string heading_text(const Trace &trace) {
  std::string text;
  trace.tags.for_each(
      [&](Rule rule) { text += fmt::format("{} {}", text.empty() ? "rule" : "", info(rule).id); });
  text += text.empty() ? "" : "\n";
  text += trace.tries > 1 ? fmt::format("tries {}\n", trace.tries) : "";
  if (trace.schedule.size > 0) {
    text += "schedule";
    for (const Turn &turn : trace.schedule.turns()) {
      text += fmt::format(" {}{}", turn.thread + 1,
                          turn.stop == Turn::no_stop ? "" : fmt::format("@{}", turn.stop));
    }
    text += "\n";
  }
  return text;
}

} // namespace

std::string name_text(const Trace &trace, Name name) {
  const NameInfo &info = trace.names[name];
  if (info.original != nil) {
    return fmt::format("{}.{}", name_text(trace, info.original), info.nth);
  }
  if (info.lags != nil) {
    std::string text = name_text(trace, info.lags);
    text.back() = '-';
    return text;
  }
  return info.text.empty() ? fmt::format("x{}{}", name, info.per_round ? "+" : "") : info.text;
}

std::string key_text(const Trace &trace, Key key) {
  if (key.kind == Key::Kind::object) {
    return "&" + name_text(trace, key.object());
  }
  if (key.kind == Key::Kind::literal) {
    const auto as_signed = static_cast<std::int64_t>(key.number);
    return as_signed > -256 && as_signed < 256 ? std::to_string(as_signed)
                                               : fmt::format("{:#x}", key.number);
  }
  const std::string name = key.number < trace.key_names.size() ? trace.key_names[key.number]
                                                               : fmt::format("k{}", key.number + 1);
  return key.kind == Key::Kind::per_round ? name + "+" : name;
}

std::string operand_text(const Trace &trace, const Command &command, Field field) {
  switch (field) {
  case Field::key:
    return key_text(trace, command.key);
  case Field::source:
    return key_text(trace, command.source);
  case Field::policy:
    return command.value == nil && command.policy == 0 ? "" : policy_text(command.policy);
  case Field::event:
    return std::string(hook_words[command.hook]);
  case Field::state:
    return std::string(life_words[command.life]);
  case Field::rounds:
    return std::to_string(command.rounds);
  default:
    return name_text(trace, object_in(command, field));
  }
}

std::string command_text(const Trace &trace, const Command &command) {
  std::string text(trace_word(command.op));
  if (makes_object(command.op)) {
    return text + traits_text(trace, command);
  }
  for (const Operand &operand : about(command.op).operands()) {
    const std::string word = operand_text(trace, command, operand.field);
    text += word.empty() ? "" : " " + word;
  }
  text += command.has_expected ? " => " + expected_text(trace, command) : "";
  return opens_block(command.op) ? text + " {" : text;
}

std::string trace_text(const Trace &trace) {
  std::string text = heading_text(trace);
  std::size_t depth = 0;
  for (const Command &command : trace.commands) {
    depth -= command.op == Op::end ? 1 : 0;
    text.append(2 * depth, ' ').append(command_text(trace, command)).push_back('\n');
    depth += opens_block(command.op) ? 1 : 0;
  }
  return text;
}

void number_lines(Trace &trace) {
  auto line = static_cast<std::uint32_t>(std::ranges::count(heading_text(trace), '\n'));
  for (Command &command : trace.commands) {
    command.line = ++line;
  }
}

} // namespace assoc::kit
