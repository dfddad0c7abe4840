#pragma once

#include "isolated.hpp"

#include <cstdint>
#include <functional>
#include <optional>

namespace assoc::kit {

/// Told what is being done, and how many traces of it are done.
using ShowProgress = std::function<void(std::string_view activity, std::uint64_t done)>;

/// Runs variations of one failing trace, within a budget.
class Experiments {
public:
  Experiments(const IsolatedRunner &runner, const Scope &scope, const Trial &failed,
              ShowProgress progress);

  /// The trial, if the trace fails as the first one did: with a hang only if that was a hang, and
  /// by a wrong expectation only if that was.
  std::optional<Trial> failure_of(const Trace &trace);
  /// The failure of a simpler trace, or `failed` again. `is_wanted` has a say in each step.
  Trial shrunk(Trial failed, const std::function<bool(const Trial &)> &is_wanted);

  /// Starts a new budget.
  void renew();
  /// True too once the run has been interrupted.
  [[nodiscard]] bool is_spent() const { return is_interrupted_ || Clock::now() > deadline_; }

  Attempt attempt;
  std::uint32_t tries = 1; // Layouts for each trace.

private:
  const IsolatedRunner &runner_;
  const Scope &scope_;
  Verdict::Kind kind_;
  bool may_hang_;
  ShowProgress progress_;
  std::uint64_t runs_ = 0;
  Clock::time_point deadline_;
  bool is_interrupted_ = false;
};

} // namespace assoc::kit
