#include "mutate.hpp"

#include "edit.hpp"
#include "generate.hpp"

#include <array>

namespace assoc {
namespace {

/// Gives `command` one of the donor's operands.
void borrow_operand(Command &command, const Command &donor, Random &random) {
  if (command.op == Op::repeat) {
    command.number = random.between(1, static_cast<std::uint32_t>(2 * command.number) + 1);
  } else if (has_key(command.op) && has_key(donor.op) && random.one_in(2)) {
    command.key = donor.key;
  } else if (stores_value(command.op) && random.one_in(2)) {
    command.number = random.pick(policy_names).number | (random.one_in(8) ? policy::system : 0);
  } else if (donor.object != nil && command.object != nil && !makes_object(command.op)) {
    (stores_value(command.op) && random.one_in(2) ? command.value : command.object) = donor.object;
  }
}

} // namespace

void mutate(Trace &trace, Random &random, Capabilities capabilities) {
  std::vector<Command> &commands = trace.commands;
  const auto at = [&](std::size_t index) {
    return commands.begin() + static_cast<std::ptrdiff_t>(index);
  };
  const std::uint32_t index = random.below(commands.size());
  const std::uint32_t gap = random.below(commands.size() + 1);
  const bool on_command = !commands.empty() && commands[index].op != Op::end;
  switch (on_command ? random.below(6) : 0) {
  case 0:
  case 1:
    insert_commands(trace, gap, random, capabilities);
    break;
  case 2:
    drop_commands(trace, std::array{index});
    break;
  case 3: {
    const std::vector<Command> block(at(index), at(trace.last_of(index) + 1));
    commands.insert(at(gap), block.begin(), block.end());
    break;
  }
  case 4:
    if (const Name object = random.pick(commands).object; object != nil) {
      const auto hook = static_cast<Callback>(random.below(hook_words.size()));
      commands.insert(at(trace.last_of(index) + 1), {.op = Op::end});
      commands.insert(at(index), {.op = Op::on, .hook = hook, .object = object});
    }
    break;
  default:
    borrow_operand(commands[index], random.pick(commands), random);
  }
}

} // namespace assoc
