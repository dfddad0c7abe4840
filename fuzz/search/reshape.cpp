#include "reshape.hpp"

#include "edit.hpp"

#include <algorithm>
#include <array>

namespace assoc::kit {
namespace {

auto at(Trace &trace, std::size_t index) {
  return trace.commands.begin() + static_cast<std::ptrdiff_t>(index);
}

bool are_alike(Command left, const Command &right) {
  left.key = right.key;
  left.line = right.line;
  return left == right && may_race(left.op);
}

} // namespace

void serialize_threads(Trace &trace, bool reversed) {
  std::vector<Command> serial;
  std::ptrdiff_t race_start = 0;
  for (std::size_t index = 0; index < trace.commands.size(); index = trace.last_of(index) + 1) {
    if (trace.commands[index].op == Op::thread) {
      serial.insert(reversed ? serial.begin() + race_start : serial.end(), at(trace, index + 1),
                    at(trace, trace.last_of(index)));
    } else {
      serial.insert(serial.end(), at(trace, index), at(trace, trace.last_of(index) + 1));
      race_start = std::ssize(serial);
    }
  }
  trace.commands = std::move(serial);
  trace.schedule = {};
}

void absorb_next_repeat(Trace &trace, std::size_t index) {
  const auto next = std::ranges::find(at(trace, trace.last_of(index)), trace.commands.end(),
                                      Op::repeat, &Command::op);
  if (next != trace.commands.end()) {
    trace.commands[index].rounds += next->rounds;
    drop_commands(trace, std::array{static_cast<std::uint32_t>(next - trace.commands.begin())});
  }
}

void roll_up(Trace &trace) {
  const std::vector<Command> &commands = trace.commands;
  for (std::size_t first = 0, end = 0; first < commands.size(); first = end) {
    for (end = first + 1; end < commands.size() && are_alike(commands[end], commands[first]);) {
      ++end;
    }
    if (end - first >= 3) {
      Command body = commands[first];
      const Key last = commands[end - 1].key;
      if (body.key != last) {
        body.key = {Key::Kind::per_round, body.key.is_named() ? body.key.number : 0};
      }
      const Command repeat{.op = Op::repeat, .rounds = static_cast<std::uint32_t>(end - first)};
      trace.commands.insert(trace.commands.erase(at(trace, first), at(trace, end)),
                            {repeat, body, {.op = Op::end}});
      return;
    }
  }
}

} // namespace assoc::kit
