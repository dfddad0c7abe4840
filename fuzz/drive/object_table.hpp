#pragma once

#include "trace.hpp"
#include "transcript.hpp"

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace assoc::kit {

/// The round of the innermost repeat, if there is one.
using Round = std::optional<std::uint32_t>;

/// An object, as far as the driver can know it from its own calls and the port's callbacks.
struct ObjectState : model::Known {
  Copies copies = Copies::fresh;
  bool address_taken = false;
  bool was_retained_by_entry = false; // If so, a class may not be disposed of until the end.
  std::uint32_t held = 0;             // References that the trace holds.
  std::uint32_t dependents = 0;       // A class's instances and subclasses, and calls that need it.
  Id its_class = nil;
  Id superclass = nil;
  Id metaclass = nil;
  Id named_class = nil; // The class of which this is the metaclass.
};

/// The objects, keys and weak slots of one run. It turns commands into calls, and leaves out those
/// that a correct program could not make.
class ObjectTable {
public:
  /// Another `layout` gives named keys other addresses.
  ObjectTable(bool has_wide_keys, std::uint32_t layout);

  void start(const Trace &trace);
  /// Forgets everything, as the port does at a reset.
  void restart();

  /// The call for a command, or why it must be skipped.
  std::optional<Skip> resolve(const Command &command, Round round, Call &call);
  /// Records what a call does to the trace's objects and references, just before it is made.
  void apply(const Command &command, Round round, const Call &call);

  /// Nil if there is no such object yet.
  [[nodiscard]] Id lookup(Name name, Round round) const;
  /// Gives `copy` its name, and makes it if it is the next id.
  void add_copy(Id original, Id copy);
  void mark_freed(Id id);

  [[nodiscard]] bool knows_address(Id id) const { return addresses_.contains(id); }
  void note_address(Id id, std::uint64_t address) { addresses_[id] = address; }
  [[nodiscard]] bool is_in_use(std::uint64_t slot) const { return slots_.contains(slot); }
  /// The class that is, or has, this class object.
  ObjectState &class_behind(Id id);

  ObjectState &operator[](Id id) { return objects_[id]; }
  const ObjectState &operator[](Id id) const { return objects_[id]; }
  [[nodiscard]] Id end() const { return static_cast<Id>(objects_.size()); }

private:
  std::uint64_t address_of(Key key, Round round);
  [[nodiscard]] bool is_defined(const Call &call) const;
  void add_object(const Command &command, Round round, const Call &call);
  void depend(Id &dependency, Id class_object);

  std::uint64_t key_mask_;
  std::uint64_t first_key_;
  const Trace *trace_ = nullptr;
  std::vector<ObjectState> objects_;
  std::vector<Id> latest_;                             // By name.
  std::unordered_map<Name, std::vector<Id>> by_round_; // For per-round names.
  std::unordered_map<Id, std::vector<Id>> copies_;
  std::unordered_map<Id, std::uint64_t> addresses_;
  std::unordered_set<std::uint64_t> slots_;      // Those in use.
  std::vector<std::vector<std::uint64_t>> keys_; // By key, then round; 0 until first used.
  std::vector<std::uint64_t> literal_keys_;      // Sorted.
  std::uint64_t next_key_ = 0;
};

} // namespace assoc::kit
