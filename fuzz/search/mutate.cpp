#include "mutate.hpp"

#include "edit.hpp"
#include "generate.hpp"

#include <array>

namespace assoc::kit {
namespace {

/// Gives `command` one of the donor's operands.
void borrow_operand(Command &command, const Command &donor, Random &random) {
  if (command.op == Op::repeat) {
    command.rounds = random.between(1, (2 * command.rounds) + 1);
  } else if (about(command.op).has(Field::key) && has_slot(command.op) == has_slot(donor.op) &&
             about(donor.op).has(Field::key) && random.one_in(2)) {
    command.key = donor.key;
  } else if (stores_value(command.op) && random.one_in(2)) {
    command.policy = random.pick(policy_names).number | (random.one_in(8) ? policy::system : 0);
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
      const auto hook = random.pick(hook_words.words).first;
      commands.insert(at(trace.last_of(index) + 1), {.op = Op::end});
      commands.insert(at(index), {.op = Op::on, .hook = hook, .object = object});
    }
    break;
  default:
    borrow_operand(commands[index], random.pick(commands), random);
  }
}

} // namespace assoc::kit
