#pragma once

#include "experiments.hpp"
#include "finding.hpp"
#include "steer.hpp"
#include "sweep.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace assoc::kit {

/// Looks for each distinct way in which a port is wrong. Once a failure has a witness, the search
/// avoids its trigger, and nothing more.
class Campaign {
public:
  Campaign(const IsolatedRunner &runner, const Scope &scope, std::vector<Finding> known);

  /// Runs each known witness, and sets its status. One that now fails in another way is a finding.
  void replay_known();
  void search(const Series &series);
  /// Runs whole each trace that `search` would cut. That shows a bug whose trace meets a trigger
  /// only afterwards, as in the final releases. Each costs a process, so it suits a short series.
  void search_up_to_the_known(const Series &series);

  /// The finding that accounts for a trace's failure, if one does and there is no other failure.
  [[nodiscard]] const Finding *explanation_for(const Trial &failed);
  /// The trial of the trace with all that is waived or found taken out, if that fails.
  [[nodiscard]] std::optional<Trial> failure_beyond_the_known(Trace trace);

  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] std::size_t witness_count() const;

  ShowProgress progress = [](auto, auto) {};
  /// Told of each new witness, with the trial that shows it. It gives false to end the campaign.
  std::function<bool(const Finding &, Witness &, const Trial &, const std::string &origin)>
      on_witness = [](auto &...) { return true; };

  std::vector<Finding> findings;
  /// Runs that showed neither that the port is right nor that it is wrong, with their origins.
  std::vector<std::pair<Trial, std::string>> inconclusive;
  Tally tally;

private:
  static constexpr std::size_t most_recurrences = 100;
  static constexpr std::uint32_t layouts_to_try = 16;

  void steer_by_sure_witnesses();
  void follow_up(Trial suspect, const Series &series, const Sweep &sweep);
  std::optional<Trial> reproduce(const Trial &suspect, const Sweep &sweep,
                                 std::uint32_t &tries) const;
  [[nodiscard]] Trial confirm_hang(const Trial &shrunk, const Trial &original,
                                   Attempt attempt) const;
  void investigate(Trial failed, const std::string &origin, std::uint32_t tries);
  void record(Witness witness, Trial trial, const std::string &origin, Finding *finding);
  Finding *finding_met_by(const Trial &shrunk, const Trace &original, bool any_mismatch_will_do);
  void count_recurrences(std::size_t count);
  bool is_a_recurrence(const Trial &failed);
  /// Whether it needs earlier traces or particular keys, as does a witness with its symptom.
  bool is_a_known_coincidence(const Trial &shrunk);
  [[nodiscard]] bool always_fails_alone(const Trial &failed) const;
  /// The first that has such a witness in force.
  Finding *finding_with(const std::function<bool(const Witness &)> &is_wanted);
  Finding *finding_that_breaks_any(const RuleSet &rules);
  Finding *finding_that_varies(Symptom symptom);

  const IsolatedRunner &runner_;
  Scope scope_;
  Steering steering_;
  std::size_t recurrences_ = 0; // In this series, of faults that vary.
  bool has_ended_ = false;
};

} // namespace assoc::kit
