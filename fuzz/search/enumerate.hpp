#pragma once

#include "capability.hpp"
#include "trace.hpp"

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace assoc::kit {

/// Every trace of up to `depth` commands over three objects and two keys, numbered from the
/// shortest. docs/assurance.md lists the commands.
///
/// The objects' `new` lines are free, and so are closing braces. Traces that differ only by a
/// renaming are counted once: objects and keys are always met in order. So are traces that make the
/// same calls as another. Any object can be an owner or a value.
class Enumeration {
public:
  static constexpr std::size_t most_depth = 9;

  Enumeration(std::size_t depth, Capabilities capabilities);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] Trace trace_at(std::uint64_t nth) const;

private:
  static constexpr std::uint8_t most_objects = 3;
  static constexpr std::uint8_t most_keys = 2;

  /// All that decides which commands can follow a prefix.
  struct State {
    std::uint8_t left = 0;
    std::uint8_t objects = 0;
    std::uint8_t keys = 0;
    std::uint8_t released = 0; // A bit for each object whose one reference the trace has let go.
    std::uint8_t stored = 0;   // A bit for each that an entry may hold.
    std::uint8_t open = 0;     // Hooks not yet closed.
    /// By object: how deep its outermost open hook lies, or 0. Within that, it is no longer alive.
    std::array<std::uint8_t, 1 + most_objects> dying_from{};
    bool in_empty_hook = false;
    bool has_nested_hook = false;
    bool has_made_a_call = false; // Outside any hook.
    auto operator<=>(const State &) const = default;
  };
  struct Node;
  struct Step {
    Command command;
    const Node *next;
    std::uint64_t traces_before; // Those that take an earlier step.
  };
  struct Node {
    std::vector<Step> steps;
    std::uint64_t traces = 0;
  };

  static bool can_do_nothing(const State &state, const Command &command);
  const Node &node_for(State state);
  void add_steps(Node &node, State state, Name object);
  void add_step(Node &node, State state, const Command &command);

  Capabilities capabilities_;
  std::map<State, Node> nodes_;
  std::vector<const Node *> roots_; // By length.
  std::uint64_t size_ = 0;
};

} // namespace assoc::kit
