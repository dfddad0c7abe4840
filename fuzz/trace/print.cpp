#include "print.hpp"

#include <fmt/format.h>

namespace assoc {
namespace {

std::string policy_text(std::uint64_t number) {
  const std::string_view name = policy_name(number);
  if (name.empty()) {
    return fmt::format("{:#x}", number);
  }
  return fmt::format("{}{}", name, policy::is_system(number) ? " system" : "");
}

std::string operands(const Trace &trace, const Command &command) {
  const auto name = [&](Name used) { return " " + name_text(trace, used); };
  const auto unless_nil = [&](const char *word, Name used) {
    return used == nil ? "" : word + name(used);
  };
  std::string object = name(command.object);
  std::string key = " " + key_text(trace, command.key);
  switch (command.op) {
  case Op::make: {
    constexpr std::array copies{"", " copies self", " copies nil"};
    return object + unless_nil(" of", command.value) + unless_nil(" at", command.other) +
           copies[static_cast<std::size_t>(command.copies)];
  }
  case Op::make_tagged:
    return object + " tagged";
  case Op::make_class:
    return object + " class" + unless_nil(" of", command.value) +
           (command.number != 0 ? " forbids" : "");
  case Op::make_metaclass:
    return object + " metaclass of" + name(command.value);
  case Op::set:
  case Op::cas:
  case Op::create:
    return object + key + (command.op == Op::cas ? name(command.other) : "") + name(command.value) +
           (command.value == nil && command.number == 0 ? "" : " " + policy_text(command.number));
  case Op::get:
    return object + key;
  case Op::reclass:
    return object + name(command.value);
  case Op::weak:
    return key + object;
  case Op::load:
    return key;
  case Op::expect:
    return fmt::format("{} {}", object, word_for(life_words, command.life));
  case Op::on:
    return fmt::format(" {}{} {{", word_for(hook_words, command.hook), object);
  case Op::repeat:
    return fmt::format(" {} {{", command.number);
  case Op::thread:
    return " {";
  case Op::push:
  case Op::pop:
  case Op::end:
    return "";
  default:
    return object;
  }
}

std::string expected_text(const Trace &trace, const Command &command) {
  if (command.expects_object()) {
    return name_text(trace, static_cast<Name>(command.expected));
  }
  return command.op == Op::list ? std::to_string(command.expected)
                                : std::string(word_for(status_words, -command.expected));
}

} // namespace

std::string name_text(const Trace &trace, Name name) {
  const NameInfo &info = trace.names[name];
  if (info.original != nil) {
    return fmt::format("{}.{}", name_text(trace, info.original), info.nth);
  }
  return info.text.empty() ? fmt::format("x{}", name) : info.text;
}

std::string key_text(const Trace &trace, Key key) {
  if (key.kind == Key::Kind::address) {
    const auto as_signed = static_cast<std::int64_t>(key.number);
    return as_signed > -256 && as_signed < 256 ? std::to_string(as_signed)
                                               : fmt::format("{:#x}", key.number);
  }
  const std::string name = key.number < trace.key_names.size() ? trace.key_names[key.number]
                                                               : fmt::format("k{}", key.number + 1);
  return key.kind == Key::Kind::per_round ? name + "+" : name;
}

std::string command_text(const Trace &trace, const Command &command) {
  return fmt::format("{}{}{}", word_for(command_words, command.op), operands(trace, command),
                     command.has_expected ? " => " + expected_text(trace, command) : "");
}

std::string trace_text(const Trace &trace) {
  std::string text;
  for (const RuleInfo &rule : all_rules()) {
    if (trace.tags.has(rule.rule)) {
      text += fmt::format("{} {}", text.empty() ? "rule" : "", rule.id);
    }
  }
  text += text.empty() ? "" : "\n";
  std::size_t depth = 0;
  for (const Command &command : trace.commands) {
    depth -= command.op == Op::end ? 1 : 0;
    text.append(2 * depth, ' ').append(command_text(trace, command)).push_back('\n');
    depth += opens_block(command.op) ? 1 : 0;
  }
  return text;
}

} // namespace assoc
