#include "validate.hpp"

#include "input_error.hpp"
#include "print.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace assoc::kit {
namespace {

struct Block {
  Op op;
  std::uint32_t line;
  std::uint64_t rounds; // How often its body runs in all.
};

/// What is wrong with where a command stands, or nothing.
std::string misplacement(const Command &command, std::span<const Block> open) {
  if (!open.empty() && open.back().op == Op::thread && command.op != Op::end &&
      (!may_race(command.op) || command.expects())) {
    std::vector<std::string_view> words;
    for (const Operation &operation : operations) {
      if (may_race(operation.op)) {
        words.push_back(operation.word);
      }
    }
    return fmt::format("a thread may only {}, with no blocks and no expectations",
                       fmt::join(words, ", "));
  }
  if ((command.op == Op::thread || command.op == Op::churn) && !open.empty()) {
    return fmt::format("'{}' cannot stand inside another block", about(command.op).word);
  }
  if (command.op == Op::reset &&
      !std::ranges::all_of(open, [](const Block &block) { return block.op == Op::repeat; })) {
    return "'reset' can stand inside no block but 'repeat'";
  }
  return command.op == Op::end && open.empty() ? "this '}' closes no block" : "";
}

} // namespace

std::size_t validate(const Trace &trace) {
  const bool threaded = trace.has(Op::thread);
  const std::size_t most_steps = threaded ? limits::threaded_steps : limits::steps;
  const std::vector<bool> introduced = trace.introduced_names();
  std::vector<Block> open;
  std::uint64_t steps = 0;
  std::size_t racing_steps = 0;
  std::size_t side_by_side = 0;
  for (const Command &command : trace.commands) {
    const auto require = [&]<class... Args>(bool holds, fmt::format_string<Args...> problem,
                                            Args &&...args) {
      if (!holds) {
        throw InputError(trace.file, command.line,
                         fmt::format(problem, std::forward<Args>(args)...));
      }
    };
    const std::string problem = misplacement(command, open);
    require(problem.empty(), "{}", problem);
    // A closing brace counts, so that a repeat with an empty body is bounded too.
    const std::uint64_t rounds = open.empty() ? 1 : open.back().rounds;
    require((steps += rounds) <= most_steps, "a trace{} may run at most {} commands",
            threaded ? " with threads" : "", most_steps);
    racing_steps += !open.empty() && open.back().op == Op::thread && command.op != Op::end ? 1 : 0;
    require(racing_steps <= limits::racing_steps, "threads may run at most {} commands in all",
            limits::racing_steps);
    if (open.empty()) {
      side_by_side = command.op == Op::thread ? side_by_side + 1 : 0;
      require(side_by_side <= limits::threads, "at most {} threads may run at once",
              limits::threads);
    }
    require(command.op != Op::churn || !threaded, "a trace with threads cannot use 'churn'");
    require(command.op != Op::churn || command.rounds >= limits::least_churn,
            "'churn' needs at least {} rounds to measure memory", limits::least_churn);
    if (opens_block(command.op)) {
      require(open.size() < limits::block_depth, "blocks may nest at most {} deep",
              limits::block_depth);
      open.push_back(
          {command.op, command.line, rounds * (has_rounds(command.op) ? command.rounds : 1)});
    } else if (command.op == Op::end) {
      open.pop_back();
    }
    if (const Name name = trace.unknown_name(command, introduced); name != nil) {
      require(false, "no 'new' introduces '{:.60}'", name_text(trace, name));
    }
  }
  if (!open.empty()) {
    throw InputError(trace.file, open.back().line, "this block is never closed");
  }
  return static_cast<std::size_t>(steps);
}

} // namespace assoc::kit
