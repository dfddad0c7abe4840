#pragma once

#include "rig.hpp"
#include "trace.hpp"
#include "verdict.hpp"

namespace assoc {

/// Takes out of a trace the commands that would call on a waived rule, so that a difference which
/// is already known does not hide the next one.
class Steering {
public:
  explicit Steering(const Scope &scope);
  void apply(Trace &trace);

private:
  Scope scope_;
  bool is_needed_;
  SharedTranscript transcript_;
  Rig model_;
};

} // namespace assoc
