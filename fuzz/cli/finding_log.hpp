#pragma once

#include "campaign.hpp"
#include "port_setup.hpp"
#include "report.hpp"

#include <map>
#include <string>

namespace assoc::kit {

/// Saves and shows each new witness as it is found, and keeps its explanation for the report.
class FindingLog {
public:
  explicit FindingLog(const PortSetup &setup) : setup_(setup) {}

  void add(const Finding &finding, Witness &witness, const Trial &trial, const std::string &origin);
  /// That of its first witness, naming the others. The finding must be a new one.
  [[nodiscard]] Explanation explanation_of(const Finding &finding) const;

private:
  const PortSetup &setup_;
  std::map<std::string, Explanation> explanations_; // By the text of the witness's trace.
};

} // namespace assoc::kit
