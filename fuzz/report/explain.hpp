#pragma once

#include "report.hpp"
#include "subject.hpp"

#include <string>

namespace assoc {

/// Explains a trial that failed or was inconclusive. Its commands must have their lines.
Explanation explain(const Trial &trial);

/// Explains a port that did not get through its handshake.
Explanation explain_start(const std::string &port, const Sandbox::Ending &ending);

/// How many commands were skipped and why the first was, or nothing.
std::string skipped_note(const Trial &trial);

} // namespace assoc
