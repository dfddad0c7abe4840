#pragma once

#include "trace.hpp"
#include "transcript.hpp"

#include <cstdint>
#include <optional>
#include <vector>

namespace assoc {

/// An object, as far as the driver can know it from its own calls and the port's callbacks.
struct Actor {
  Op made_by = Op::make;
  Life life = Life::alive;
  Copies copies = Copies::fresh;
  bool address_taken = false;
  std::uint32_t held = 0;       // References that the trace holds.
  std::uint32_t dependents = 0; // A class's instances and subclasses, and calls that need it.
  Id its_class = nil;           // Or a class's superclass.
  Id metaclass = nil;
  Id named_class = nil; // The class of which this is the metaclass.
  std::vector<Id> copies_made{};

  [[nodiscard]] bool is_instance() const { return made_by == Op::make; }
};

/// The objects and keys of one run. It turns commands into calls, and knows which calls a correct
/// program could not make.
class Cast {
public:
  void start(const Trace &trace);

  /// The call for a command in the given round of a repeat, or why it must be skipped.
  std::optional<Skip> resolve(const Command &command, std::uint64_t round, Call &call);
  /// Records what a call does to the trace's objects and references, just before it is made.
  void apply(const Command &command, const Call &call);

  /// Nil if there is no such object yet.
  [[nodiscard]] Id lookup(Name name) const;
  Id add_copy(Id original);
  void mark_freed(Id id);

  Actor &operator[](Id id) { return actors_[id]; }
  [[nodiscard]] Id end() const { return static_cast<Id>(actors_.size()); }

private:
  std::uint64_t address_of(Key key, std::uint64_t round);
  [[nodiscard]] bool is_live_class(Id id) const;
  [[nodiscard]] bool is_defined(const Call &call) const;
  void set_class(Id id, Id its_class);

  const Trace *trace_ = nullptr;
  std::vector<Actor> actors_;
  std::vector<Id> bound_;                             // By name.
  std::vector<std::vector<std::uint64_t>> addresses_; // By key, then round; 0 until first used.
  std::vector<std::uint64_t> literal_keys_;           // Sorted.
  std::uint64_t last_address_ = 0;
};

} // namespace assoc
