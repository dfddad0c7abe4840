#pragma once

#include "deaths.hpp"
#include "model.hpp"
#include "replay.hpp"

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

namespace assoc::kit {

/// The events of threads that ran side by side. Times are positions in the run.
class Race {
public:
  struct Result {
    bool found = false;
    bool out_of_budget = false;
    std::size_t stuck_at = 0; // The furthest event that some order reached, and none could take.
  };

  /// What a call's later events say of it.
  struct CallFacts {
    std::size_t earliest = 0;    // It takes effect after this: its start, or the end of its copy.
    std::size_t pool_popped = 0; // When the caller's pool begins to pop.
    std::optional<Reply> reply;  // Absent if the run ended first.
    std::optional<Id> copy;
    std::vector<model::Key> listed; // Sorted.
  };

  /// `start` is the position of the Event::Kind::race.
  Race(const Run &run, const Deaths &deaths, std::size_t start);

  [[nodiscard]] std::size_t end() const { return end_; }
  [[nodiscard]] bool overlaps() const { return overlaps_; }
  [[nodiscard]] const CallFacts &facts(std::size_t call) const { return facts_[call - start_]; }
  /// The position of the thread's first event from `position` on, or the end.
  [[nodiscard]] std::size_t next_of(unsigned thread, std::size_t position) const;

  /// Looks for an order of the threads' steps that keeps real time, that the model follows from
  /// `model`, and whose final state `accept` takes.
  Result search(const model::Model &model, const std::function<void(const RuleUse &)> &note,
                const std::function<bool(model::Model)> &accept) const;

  const Run &run;
  const Deaths &deaths;

private:
  std::size_t start_;
  std::size_t end_;
  bool overlaps_ = false;
  std::vector<CallFacts> facts_;
};

} // namespace assoc::kit
