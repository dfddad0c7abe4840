#include "validate.hpp"

#include "input_error.hpp"
#include "print.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assoc {
namespace {

bool may_race(const Command &command) {
  const Op op = command.op;
  return has_owner(op) || op == Op::release || op == Op::load;
}

void validate_threads(const Trace &trace) {
  const auto fail = [&](const Command &command, std::string_view problem) {
    throw InputError(trace.file, command.line, problem);
  };
  std::size_t side_by_side = 0;
  bool in_thread = false;
  for (const Command &command : trace.commands) {
    if (command.op == Op::on || command.op == Op::repeat || command.op == Op::reclass) {
      fail(command, "a trace with threads cannot use 'on', 'repeat' or 'reclass'");
    }
    if (stores_value(command.op) && policy::copies(command.number)) {
      fail(command, "a trace with threads cannot use a copy policy");
    }
    if (command.op == Op::end) {
      in_thread = false;
    } else if (in_thread) {
      if (!may_race(command) || command.expects()) {
        fail(command, "a thread may only set, get, remove, cas, create, list, load and release, "
                      "and expect nothing");
      }
    } else {
      in_thread = command.op == Op::thread;
      side_by_side = in_thread ? side_by_side + 1 : 0;
      if (side_by_side > limits::threads) {
        fail(command, fmt::format("at most {} threads may run at once", limits::threads));
      }
    }
  }
}

} // namespace

std::size_t validate(const Trace &trace) {
  struct Block {
    std::uint32_t line;
    std::uint64_t rounds;
  };
  const bool threaded = trace.has_threads();
  const std::size_t most_steps = threaded ? limits::threaded_steps : limits::steps;
  std::vector<Block> open{{0, 1}};
  std::uint64_t steps = 0;
  for (const Command &command : trace.commands) {
    // A closing brace counts, so that a repeat with an empty body is bounded too.
    steps += open.back().rounds;
    if (steps > most_steps) {
      throw InputError(trace.file, command.line,
                       fmt::format("a trace{} may run at most {} commands",
                                   threaded ? " with threads" : "", most_steps));
    }
    if (opens_block(command.op)) {
      if (open.size() > limits::block_depth) {
        throw InputError(trace.file, command.line,
                         fmt::format("blocks may nest at most {} deep", limits::block_depth));
      }
      open.push_back(
          {command.line, open.back().rounds * (command.op == Op::repeat ? command.number : 1)});
    } else if (command.op == Op::end) {
      if (open.size() == 1) {
        throw InputError(trace.file, command.line, "this '}' closes no block");
      }
      open.pop_back();
    }
  }
  if (open.size() > 1) {
    throw InputError(trace.file, open.back().line, "this block is never closed");
  }
  const std::vector<bool> introduced = trace.introduced_names();
  for (const Command &command : trace.commands) {
    if (const Name name = trace.unknown_name(command, introduced); name != nil) {
      throw InputError(trace.file, command.line,
                       fmt::format("no 'new' introduces '{:.60}'", name_text(trace, name)));
    }
  }
  if (threaded) {
    validate_threads(trace);
  }
  return static_cast<std::size_t>(steps);
}

} // namespace assoc
