#include "enumerate.hpp"

#include <algorithm>

namespace assoc::kit {
namespace {

bool holds_value(const Command &command) {
  return command.op == Op::set && command.policy != policy::assign;
}

} // namespace

Enumeration::Enumeration(std::size_t depth, Capabilities capabilities)
    : capabilities_(capabilities) {
  for (std::size_t length = 1; length <= depth; ++length) {
    roots_.push_back(&node_for({.left = static_cast<std::uint8_t>(length)}));
    size_ += roots_.back()->traces;
  }
}

bool Enumeration::can_do_nothing(const State &state, const Command &command) {
  const unsigned named = (1U << command.object) | (1U << command.value);
  const auto is_let_go = [&](Name object) {
    return (state.released & (1U << object)) != 0 || state.dying_from[object] != 0;
  };
  return (state.released & ~state.stored & named) != 0 ||
         (command.op == Op::release && is_let_go(command.object)) ||
         (holds_value(command) && state.dying_from[command.value] != 0) ||
         (command.op == Op::on && command.hook == Callback::dying &&
          state.dying_from[command.object] != 0);
}

void Enumeration::add_step(Node &node, State state, const Command &command) {
  if (can_do_nothing(state, command)) {
    return; // A shorter trace does the same.
  }
  state.stored |= holds_value(command) ? 1U << command.value : 0U;
  state.objects =
      static_cast<std::uint8_t>(std::max({Name{state.objects}, command.object, command.value}));
  state.keys = static_cast<std::uint8_t>(
      std::max<std::uint64_t>(state.keys, has_key(command.op) ? command.key.number + 1 : 0));
  state.left -= command.op == Op::end ? 0 : 1;
  if (command.op == Op::on) {
    ++state.open;
    std::uint8_t &from = state.dying_from[command.object];
    from = from == 0 ? state.open : from;
  } else if (command.op == Op::end) {
    std::ranges::replace(state.dying_from, state.open--, std::uint8_t{0});
  }
  state.in_empty_hook = command.op == Op::on;
  state.has_nested_hook |= state.open > 1;
  state.has_made_a_call |= state.open == 0 && command.op != Op::end;
  // A release in a hook may never run, so only one outside rules out another.
  state.released |= command.op == Op::release && state.open == 0 ? 1U << command.object : 0U;
  if (const Node &next = node_for(state); next.traces > 0) {
    node.steps.push_back({command, &next, node.traces});
    node.traces += next.traces;
  }
}

void Enumeration::add_steps(Node &node, State state, Name object) {
  add_step(node, state, {.op = Op::release, .object = object});
  add_step(node, state, {.op = Op::remove, .object = object});
  // A hook armed after a call does the same if it is armed first, or is never run. That fails only
  // if another hook may have armed one ahead of it.
  if (state.open > 0 || !state.has_made_a_call || state.has_nested_hook) {
    add_step(node, state, {.op = Op::on, .hook = Callback::dying, .object = object});
    if (capabilities_.has(Capability::destructors)) {
      add_step(node, state, {.op = Op::on, .hook = Callback::destruct, .object = object});
    }
  }
  const Name values = std::min<Name>(std::max<Name>(state.objects, object) + 1, most_objects);
  for (std::uint8_t number = 0; number <= state.keys && number < most_keys; ++number) {
    const Key key{Key::Kind::named, number};
    add_step(node, state, {.op = Op::get, .object = object, .key = key});
    add_step(node, state, {.op = Op::set, .object = object, .key = key});
    for (Name value = 1; value <= values; ++value) {
      for (const std::uint64_t policy :
           {policy::assign, policy::retain_nonatomic, policy::retain}) {
        if (value != object) {
          add_step(node, state,
                   {.op = Op::set, .object = object, .value = value, .key = key, .policy = policy});
        }
      }
    }
  }
}

const Enumeration::Node &Enumeration::node_for(State state) {
  const auto [found, added] = nodes_.try_emplace(state);
  Node &node = found->second;
  if (!added) {
    return node;
  }
  if (state.open > 0 && !state.in_empty_hook) {
    add_step(node, state, {.op = Op::end});
  }
  if (state.left == 0) {
    node.traces += state.open == 0 ? 1 : 0;
    return node;
  }
  for (Name object = 1; object <= std::min<Name>(state.objects + 1, most_objects); ++object) {
    add_steps(node, state, object);
  }
  return node;
}

Trace Enumeration::trace_at(std::uint64_t nth) const {
  auto root = roots_.begin();
  for (; nth >= (*root)->traces; ++root) {
    nth -= (*root)->traces;
  }
  Trace trace;
  trace.commands.reserve(most_objects + (2 * roots_.size()));
  trace.names.resize(1 + most_objects);
  for (Name object = 1; object <= most_objects; ++object) {
    trace.commands.push_back({.op = Op::make, .object = object});
  }
  for (const Node *node = *root; !node->steps.empty();) {
    const Step &step =
        *std::prev(std::ranges::upper_bound(node->steps, nth, {}, &Step::traces_before));
    nth -= step.traces_before;
    trace.commands.push_back(step.command);
    node = step.next;
  }
  return trace;
}

} // namespace assoc::kit
