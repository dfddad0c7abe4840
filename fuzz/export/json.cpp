#include "export.hpp"
#include "print.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <utility>

namespace assoc::kit {
namespace {

using Json = nlohmann::ordered_json;

Json command_json(const Trace &trace, const Command &command) {
  const auto name = [&](Name used) { return used == nil ? Json() : Json(name_text(trace, used)); };
  Json json{{"op", trace_word(command.op)}, {"line", command.line}};
  for (const Operand &operand : about(command.op).operands()) {
    const std::string field(operand.json);
    switch (operand.field) {
    case Field::key:
      json[command.key.kind == Key::Kind::literal ? "address" : field] =
          key_text(trace, command.key);
      break;
    case Field::policy:
      json[field] = command.policy;
      break;
    case Field::rounds:
      json[field] = command.rounds;
      break;
    case Field::forbids:
      command.forbids ? void(json[field] = true) : void();
      break;
    case Field::source:
    case Field::event:
    case Field::state:
      json[field] = operand_text(trace, command, operand.field);
      break;
    default:
      if (const Name used = object_in(command, operand.field);
          used != nil || !makes_object(command.op)) {
        json[field] = name(used);
      }
    }
  }
  if (makes_object(command.op) && command.op != Op::make) {
    json["kind"] = about(command.op).word;
  }
  if (command.copies != Copies::fresh) {
    json["copies"] = copies_words[command.copies];
  }
  if (command.expects_object()) {
    json["gives"] = name(static_cast<Name>(command.expected));
  } else if (command.has_expected && about(command.op).result == Result::key_count) {
    json["count"] = command.expected;
  } else if (command.has_expected) {
    json["status"] = status_words[command.expected];
  }
  return json;
}

Json heading_json(const Trace &trace) {
  Json rules = Json::array();
  Level level = Level::core;
  Capabilities needs = trace.needs();
  trace.tags.for_each([&](Rule rule) {
    rules.push_back(info(rule).id);
    level = std::max(level, info(rule).level);
    needs.add(info(rule).needs);
  });
  return {{"file", trace.file},
          {"rules", rules},
          {"level", level_words[level]},
          {"needs", needs.names()}};
}

/// Prints lists a line at a time, since ten million commands would not fit in memory as one value.
class ListPrinter {
public:
  /// With `list`, the object gets that field last, and it takes the lines up to the next `close`.
  void add(const Json &object, std::string_view list = "") {
    std::string text = object.dump(-1, ' ', true, Json::error_handler_t::replace);
    if (!list.empty()) {
      text.replace(text.size() - 1, 1, fmt::format(",\"{}\":[", list));
    }
    fmt::print("{}{:{}}{}", std::exchange(separator_, list.empty() ? ",\n" : "\n"), "", 2 * depth_,
               text);
    depth_ += list.empty() ? 0 : 1;
  }
  void close() {
    fmt::print("]}}{}", --depth_ == 0 ? "\n" : "");
    separator_ = ",\n";
  }

private:
  std::string_view separator_;
  std::size_t depth_ = 0;
};

} // namespace

void print_traces_json(std::span<const Trace> traces) {
  ListPrinter printer;
  printer.add({{"format", 1}}, "traces");
  for (const Trace &trace : traces) {
    printer.add(heading_json(trace), "commands");
    for (const Command &command : trace.commands) {
      command.op == Op::end
          ? printer.close()
          : printer.add(command_json(trace, command), opens_block(command.op) ? "body" : "");
    }
    printer.close();
  }
  printer.close();
}

} // namespace assoc::kit
