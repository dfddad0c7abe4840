#include "export.hpp"
#include "print.hpp"

#include <nlohmann/json.hpp>

namespace assoc {
namespace {

using Json = nlohmann::ordered_json;

Json command_json(const Trace &trace, const Command &command) {
  const auto name = [&](Name used) { return used == nil ? Json() : Json(name_text(trace, used)); };
  Json json{{"op", word_for(command_words, command.op)}, {"line", command.line}};
  const auto add_if = [&](bool applies, const char *field, const Json &value) {
    if (applies) {
      json[field] = value;
    }
  };
  const Op op = command.op;
  const bool keyed = has_key(op) || op == Op::weak || op == Op::load;
  add_if(command.object != nil || has_owner(op) || op == Op::weak, "object", name(command.object));
  add_if(keyed, command.key.kind == Key::Kind::address ? "address" : "key",
         key_text(trace, command.key));
  add_if(op == Op::cas, "old", name(command.other));
  add_if(stores_value(op), "value", name(command.value));
  add_if(stores_value(op), "policy", command.number);
  add_if(op == Op::make_tagged, "kind", "tagged");
  add_if(op == Op::make_class, "kind", "class");
  add_if(op == Op::make_metaclass, "kind", "metaclass");
  add_if(op == Op::make_class && command.number != 0, "forbids", true);
  add_if((makes_object(op) && command.value != nil) || op == Op::reclass, "of",
         name(command.value));
  add_if(op == Op::make && command.other != nil, "at", name(command.other));
  add_if(command.copies != Copies::fresh, "copies",
         command.copies == Copies::self ? "self" : "nil");
  add_if(op == Op::on, "event", word_for(hook_words, command.hook));
  add_if(op == Op::repeat, "rounds", command.number);
  add_if(op == Op::expect, "state", word_for(life_words, command.life));
  if (command.expects_object()) {
    json["gives"] = name(static_cast<Name>(command.expected));
  } else if (command.has_expected && op == Op::list) {
    json["count"] = command.expected;
  } else if (command.has_expected) {
    json["status"] = word_for(status_words, -command.expected);
  }
  return json;
}

/// Leaves `index` at the block's closing brace.
Json block_json(const Trace &trace, std::size_t &index) {
  Json block = Json::array();
  for (; index < trace.commands.size() && trace.commands[index].op != Op::end; ++index) {
    block.push_back(command_json(trace, trace.commands[index]));
    if (opens_block(trace.commands[index].op)) {
      block.back()["body"] = block_json(trace, ++index);
    }
  }
  return block;
}

} // namespace

std::string traces_json(std::span<const Trace> traces) {
  Json list = Json::array();
  for (const Trace &trace : traces) {
    Json rules = Json::array();
    Level level = Level::core;
    Capabilities needs = trace.needs();
    for (const RuleInfo &rule : all_rules()) {
      if (trace.tags.has(rule.rule)) {
        rules.push_back(rule.id);
        level = std::max(level, rule.level);
        needs.add(rule.needs);
      }
    }
    std::size_t index = 0;
    list.push_back({{"file", trace.file},
                    {"rules", rules},
                    {"level", word_for(level_names, level)},
                    {"needs", needs.names()},
                    {"commands", block_json(trace, index)}});
  }
  return Json{{"format", 1}, {"traces", list}}.dump(2, ' ', false, Json::error_handler_t::replace) +
         "\n";
}

} // namespace assoc
