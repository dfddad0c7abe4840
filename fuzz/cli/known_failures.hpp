#pragma once

#include "report.hpp"
#include "rule.hpp"

#include <map>
#include <string>

namespace assoc {

/// Each rule that a port is known to break, with the reason.
using KnownFailures = std::map<Rule, std::string>;

/// An empty path gives none. Throws InputError.
KnownFailures read_known_failures(const std::string &path);

/// The file at `old_path`, if there is one, without the rules that now pass and with the new
/// failures.
std::string known_failures_text(const Report &report, const std::string &old_path);

} // namespace assoc
