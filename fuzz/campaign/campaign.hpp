#pragma once

#include "subject.hpp"
#include "sweep.hpp"
#include "verdict.hpp"

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace assoc {

struct Finding {
  Trial trial;
  std::string origin; // Where the failure was first seen.
};

/// Looks for each distinct way in which a port is wrong. A rule found broken is waived from then
/// on, so there is one finding for each.
class Campaign {
public:
  Campaign(const Subject &subject, const Scope &scope) : subject_(subject), scope_(scope) {}

  /// Those that need a capability which the port lacks are left out.
  void replay(std::span<const Trace> corpus);
  /// `label` says what is being searched, as in "seed 7".
  void search(Sweep &sweep, const std::string &label);

  /// Whether traces have called on a rule that is in the scope, and none has broken it.
  [[nodiscard]] bool passes(Rule rule) const {
    return !scope_.waived.has(rule) && tally.by_rule[static_cast<std::size_t>(rule)] > 0;
  }

  /// Told what is being done, and how many traces of it are done.
  std::function<void(std::string_view activity, std::uint64_t done)> progress = [](auto, auto) {};

  /// Asked after each finding whether to end the campaign.
  std::function<bool(Rule broken)> has_seen_enough = [](Rule) { return false; };

  /// Shrunk.
  std::vector<Finding> findings;
  /// Trials that were inconclusive, or that failed and then passed in a fresh process.
  std::vector<Finding> doubts;
  Tally tally;

private:
  void investigate(const Trial &failed, const std::string &origin);

  const Subject &subject_;
  Scope scope_;
  bool ended_ = false;
};

} // namespace assoc
