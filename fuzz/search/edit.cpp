#include "edit.hpp"

#include <algorithm>
#include <map>
#include <string>

namespace assoc::kit {
namespace {

bool drop_marked(Trace &trace, const std::vector<bool> &marked) {
  std::vector<Command> &commands = trace.commands;
  std::size_t kept = 0;
  for (std::size_t index = 0; index < commands.size(); ++index) {
    if (marked[index] && commands[index].op != Op::end) {
      index = trace.last_of(index);
    } else {
      commands[kept++] = commands[index];
    }
  }
  const bool dropped = kept != commands.size();
  commands.resize(kept);
  return dropped;
}

} // namespace

void drop_commands(Trace &trace, std::span<const std::uint32_t> indices) {
  std::vector<bool> marked(trace.commands.size());
  for (const std::uint32_t index : indices) {
    if (index < marked.size()) {
      marked[index] = true;
    }
  }
  drop_marked(trace, marked);
  do {
    const std::vector<bool> introduced = trace.introduced_names();
    marked.assign(trace.commands.size(), false);
    for (std::size_t index = 0; index < marked.size(); ++index) {
      marked[index] = trace.unknown_name(trace.commands[index], introduced) != nil;
    }
  } while (drop_marked(trace, marked));
}

void make_atomic(Trace &trace) {
  for (Command &command : trace.commands) {
    if (stores_value(command.op) && policy::is_known(command.policy) &&
        policy::holds(command.policy)) {
      command.policy |= policy::retain;
    }
  }
}

void drop_expectations(Trace &trace) {
  std::erase_if(trace.commands, [](const Command &command) { return command.op == Op::expect; });
  for (Command &command : trace.commands) {
    command.has_expected = false;
    command.expected = 0;
  }
}

Trace joined(std::span<const Trace> traces) {
  Trace all;
  for (Trace trace : traces) {
    drop_expectations(trace);
    const auto first = static_cast<Name>(all.names.size() - 1);
    const auto moved = [&](Name name) { return name == nil ? nil : name + first; };
    for (const NameInfo &name : std::span(trace.names).subspan(1)) {
      all.names.push_back({"", moved(name.original), name.nth, moved(name.lags), name.per_round});
    }
    if (!all.commands.empty()) {
      all.commands.push_back({.op = Op::reset});
    }
    for (Command &command : trace.commands) {
      rename_objects(command, moved);
      all.commands.push_back(command);
    }
  }
  return all;
}

void name_by_role(Trace &trace) {
  std::vector<bool> is_owner(trace.names.size());
  for (const Command &command : trace.commands) {
    is_owner[command.object] = is_owner[command.object] || has_owner(command.op);
  }
  std::map<std::string, int> counts;
  const auto next = [&](const std::string &stem) {
    const int count = ++counts[stem];
    return count == 1 ? stem : stem + std::to_string(count);
  };
  std::vector<bool> is_named(trace.names.size());
  std::map<std::pair<Key::Kind, std::uint64_t>, std::uint64_t> keys;
  trace.key_names.clear();
  for (Command &command : trace.commands) {
    if (NameInfo &name = trace.names[command.object];
        makes_object(command.op) && !is_named[command.object]) {
      const bool is_class = command.op == Op::make_class || command.op == Op::make_metaclass;
      const char *instance_stem = is_owner[command.object] ? "o" : "v";
      name.text = next(is_class ? "C" : instance_stem) + (name.per_round ? "+" : "");
      is_named[command.object] = true;
    }
    for (Key *key : {&command.source, &command.key}) {
      if (key->is_named()) {
        const auto [found, added] = keys.try_emplace({key->kind, key->number}, keys.size());
        key->number = found->second;
        if (added) {
          trace.key_names.push_back(next(has_slot(command.op) ? "w" : "k"));
        }
      }
    }
  }
}

} // namespace assoc::kit
