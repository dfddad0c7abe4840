#pragma once

#include "finding.hpp"
#include "isolated.hpp"
#include "report.hpp"

#include <string>

namespace assoc::kit {

/// Explains a trial that failed or was inconclusive. Its commands must have their lines.
Explanation explain(const Trial &trial);

/// Explains a port that did not get through its handshake.
Explanation explain_start(const IsolatedRunner &runner);

/// What a witness's fault needs, in words.
std::string needs_in_words(const Witness &witness);

/// How many commands were skipped and why the first was, or nothing.
std::string skipped_note(const Trial &trial);

} // namespace assoc::kit
