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
  Trial trial;        // Shrunk.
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

  /// Told what is being done, and how many traces of it are done.
  std::function<void(std::string_view activity, std::uint64_t done)> progress = [](auto, auto) {};

  std::vector<Finding> findings;
  /// Things seen that are neither a pass nor a confirmed failure.
  std::vector<std::string> doubts;
  Tally tally;

private:
  void investigate(const Trial &failed, const std::string &origin);

  const Subject &subject_;
  Scope scope_;
};

} // namespace assoc
