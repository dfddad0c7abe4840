#pragma once

#include "isolated.hpp"
#include "trigger.hpp"

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace assoc::kit {

/// What a port did where it left the model, and at which command.
struct Sighting {
  Symptom symptom;
  std::uint32_t command; // From 1. It is 0 at the end of the trace, and for a race.

  auto operator<=>(const Sighting &) const = default;
};
Sighting sighting_in(const Trial &failed);

/// Whether a shrunk trace needs keys with particular numbers, which none of the rules explains.
bool needs_particular_keys(const Trace &shrunk, const RuleSet &rules);

/// A shrunk trace that shows a fault, and what that needs.
struct Witness {
  /// What a witness from a file did when it was run again.
  enum class Status : std::uint8_t { not_run, same, passes, differs };

  Trace trace;
  Rule rule = Rule::none;
  std::set<Sighting> seen; // More than one if it depends on addresses.
  Trigger trigger;
  bool comes_and_goes = false;
  std::uintptr_t crash_site = 0;
  std::optional<Op> stopped_call; // In a race, the first that was preempted.
  RuleSet steps;                  // All that the model followed on the way to the failure.
  std::string remark;             // What went wrong, in words.
  Status status = Status::not_run;
  std::uint32_t first_line = 0; // Its place in the file, if it is from one.
  std::uint32_t last_line = 0;

  /// False for a known one that no longer fails as it did.
  [[nodiscard]] bool is_in_force() const {
    return status == Status::not_run || status == Status::same;
  }
  /// Whether it depends on addresses, timing or earlier traces, so that no trigger describes it.
  [[nodiscard]] bool varies() const {
    return comes_and_goes || trace.has(Op::reset) || needs_particular_keys(trace, trigger.rules);
  }
  [[nodiscard]] bool shows(Symptom symptom) const;
};

/// One bug: the witnesses that seem to have one cause.
struct Finding {
  std::vector<Witness> witnesses; // The plainest comes first.
  std::uint32_t line = 0;         // Its heading in the known failures, or 0 if it is new.
  std::string reason{};           // The rest of that line.

  [[nodiscard]] bool is_known() const { return line != 0; }
  [[nodiscard]] Rule rule() const { return witnesses.front().rule; }
  /// Gives the witness's place.
  std::size_t add(Witness witness);
};

} // namespace assoc::kit
