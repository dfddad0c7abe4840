#pragma once

#include "driver.hpp"
#include "finding.hpp"
#include "model_port.hpp"
#include "trace.hpp"
#include "trigger.hpp"
#include "verdict.hpp"

#include <vector>

namespace assoc::kit {

/// Takes out of a trace what would call on a waived rule or meet a trigger, so that a difference
/// which is already known does not hide the next one.
class Steering {
public:
  explicit Steering(const Scope &scope);

  void avoid(const Trigger &trigger) { triggers_.push_back(trigger); }
  /// The triggers of their witnesses that are in force, or of those that are wanted.
  void avoid(std::span<const Finding> findings, bool (*is_wanted)(const Witness &) = nullptr);
  void forget_triggers() { triggers_.clear(); }
  [[nodiscard]] Capabilities capabilities() const { return scope_.capabilities; }
  /// True if that changed the trace.
  bool apply(Trace &trace);
  [[nodiscard]] bool meets_a_trigger(const Trace &trace);
  /// Whether a port's run met one, or called on a waived rule, after all. It may do so by releasing
  /// values in an order of its own.
  [[nodiscard]] bool has_strayed(const Trace &trace, const Verdict &on_port) const;

  /// The verdict on the model's own run, with any threads one after another.
  Verdict run_on_model(const Trace &trace, bool keeps_uses = false);

private:
  Verdict preview(const Trace &trace);
  Verdict run_once(const Trace &trace, bool keeps_uses);

  Scope scope_;
  RuleSet avoided_rules_;
  std::vector<Trigger> triggers_;
  std::vector<Event> usual_ = std::vector<Event>(1 << 13); // Room for most runs.
  ModelPort port_;
  Driver driver_;
};

} // namespace assoc::kit
