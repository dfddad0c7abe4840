#include "trace.hpp"

#include <algorithm>

namespace assoc {
namespace {

void add_needs_of_storing(const Command &command, Capabilities &needs) {
  if (policy_name(command.number).empty()) {
    needs.add(Capability::any_policy);
  } else if (policy::is_system(command.number)) {
    needs.add(Capability::system);
  }
  if (command.value != nil && policy::copies(command.number)) {
    needs.add(Capability::copy);
  }
  if ((command.value != nil && command.object == nil) ||
      (command.has_expected && command.expected == refused)) {
    needs.add(Capability::refusals);
  }
}

void add_needs(const Command &command, Capabilities &needs) {
  const auto add_if = [&](bool wanted, Capability capability) {
    if (wanted) {
      needs.add(capability);
    }
  };
  const Op op = command.op;
  if (stores_value(op)) {
    add_needs_of_storing(command, needs);
  }
  add_if(op == Op::make && command.other != nil, Capability::reuse);
  add_if(op == Op::make_tagged, Capability::tagged);
  add_if(op == Op::make_class || op == Op::make_metaclass, Capability::classes);
  add_if(op == Op::make_class && command.number != 0, Capability::forbidding);
  add_if(op == Op::reclass, Capability::class_change);
  add_if(op == Op::weak || op == Op::load, Capability::weak);
  add_if(op == Op::cas, Capability::compare_and_set);
  add_if(op == Op::create, Capability::get_or_create);
  add_if(op == Op::list, Capability::list);
  add_if(op == Op::on && command.hook == Callback::destruct, Capability::destructors);
  add_if(op == Op::on && command.hook == Callback::notice, Capability::notice);
  add_if(op == Op::thread, Capability::threads);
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

std::size_t Trace::length() const {
  return commands.size() - std::ranges::count(commands, Op::end, &Command::op);
}

bool Trace::has_threads() const {
  return std::ranges::find(commands, Op::thread, &Command::op) != commands.end();
}

Capabilities Trace::needs() const {
  Capabilities needs;
  for (const Command &command : commands) {
    add_needs(command, needs);
  }
  return needs;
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
  const Name expected = command.expects_object() ? static_cast<Name>(command.expected) : nil;
  for (Name name : {command.object, command.value, command.other, expected}) {
    while (names[name].original != nil) {
      name = names[name].original;
    }
    if (!introduced[name]) {
      return name;
    }
  }
  return nil;
}

std::string_view policy_name(std::uint64_t number) {
  const auto *found = std::ranges::find(policy_names, policy::base(number), &PolicyName::number);
  return found == policy_names.end() ? "" : found->name;
}

} // namespace assoc
