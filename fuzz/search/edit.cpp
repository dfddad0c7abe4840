#include "edit.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <string>

namespace assoc {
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
  std::map<std::uint64_t, std::uint64_t> keys;
  const bool name_keys = trace.key_names.empty();
  for (Command &command : trace.commands) {
    if (makes_object(command.op) && trace.names[command.object].text.empty()) {
      const bool is_class = command.op == Op::make_class || command.op == Op::make_metaclass;
      const char *instance_stem = is_owner[command.object] ? "o" : "v";
      trace.names[command.object].text = next(is_class ? "C" : instance_stem);
    }
    if (name_keys && command.key.kind != Key::Kind::address) {
      const auto [found, added] = keys.try_emplace(command.key.number, keys.size());
      command.key.number = found->second;
      if (added) {
        trace.key_names.push_back(next("k"));
      }
    }
  }
}

} // namespace assoc
