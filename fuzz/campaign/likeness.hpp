// Guesses at which witnesses have one cause. They decide only how a failure is reported, and never
// whether it is known.
#pragma once

#include "finding.hpp"

namespace assoc::kit {

enum class Likeness : std::uint8_t { none, loose, close, sure };

/// How much the witness looks like another sign of this bug.
Likeness likeness(const Finding &finding, const Witness &witness);

/// Whether `fresh` would head a finding better than `lead` does.
bool is_plainer(const Witness &fresh, const Witness &lead);

} // namespace assoc::kit
