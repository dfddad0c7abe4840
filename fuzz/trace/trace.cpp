#include "trace.hpp"

#include <algorithm>

namespace assoc::kit {
namespace {

/// A small negative key means the same at either width.
bool is_wide(Key key) {
  return key.kind == Key::Kind::literal && key.number > UINT32_MAX &&
         key.number < static_cast<std::uint64_t>(std::int64_t{INT32_MIN});
}

void add_needs(const Command &command, Capabilities &needs) {
  const auto add_if = [&](bool wanted, Capability capability) {
    if (wanted) {
      needs.add(capability);
    }
  };
  needs.add(about(command.op).needs);
  if (stores_value(command.op)) {
    const bool is_known = policy::is_known(command.policy);
    add_if(!is_known, Capability::any_policy);
    add_if(is_known && policy::is_system(command.policy), Capability::system);
    add_if(command.value != nil && policy::copies(command.policy), Capability::copy);
    add_if((command.value != nil && command.object == nil) ||
               (command.has_expected && command.expected == refused),
           Capability::refusals);
  }
  add_if(command.policy > UINT32_MAX || is_wide(command.key) || is_wide(command.source),
         Capability::wide_keys);
  add_if(command.key.kind == Key::Kind::object || command.source.kind == Key::Kind::object,
         Capability::addresses);
  add_if(command.op == Op::make && command.other != nil, Capability::reuse);
  add_if(command.forbids, Capability::forbidding);
  add_if(command.hook == Callback::destruct, Capability::destructors);
  add_if(command.hook == Callback::notice, Capability::notice);
}

} // namespace

std::size_t Trace::last_of(std::size_t index) const {
  for (std::size_t depth = 0;; ++index) {
    depth += opens_block(commands[index].op) ? 1 : 0;
    depth -= commands[index].op == Op::end && depth > 0 ? 1 : 0;
    if (depth == 0) {
      return index;
    }
  }
}

bool Trace::has(Op op) const {
  return std::ranges::find(commands, op, &Command::op) != commands.end();
}

Capabilities Trace::needs() const {
  Capabilities needs;
  for (const Command &command : commands) {
    add_needs(command, needs);
  }
  return needs;
}

Name Trace::root_of(Name name) const {
  while (names[name].original != nil) {
    name = names[name].original;
  }
  return names[name].lags != nil ? names[name].lags : name;
}

std::vector<bool> Trace::introduced_names() const {
  std::vector<bool> introduced(names.size());
  introduced[nil] = true;
  for (const Command &command : commands) {
    introduced[command.object] = introduced[command.object] || makes_object(command.op);
  }
  return introduced;
}

Name Trace::unknown_name(const Command &command, const std::vector<bool> &introduced) const {
  for (const Name name : command.names()) {
    if (!introduced[root_of(name)]) {
      return root_of(name);
    }
  }
  return nil;
}

} // namespace assoc::kit
