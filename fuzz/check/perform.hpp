#pragma once

#include "call.hpp"
#include "model.hpp"

#include <vector>

namespace assoc::kit {

/// Makes a port's call on the model. A list leaves its keys, sorted, in `listed`.
Reply perform(model::Model &model, const Call &call, std::vector<model::Key> &listed);

/// Whether a port may give `seen` where the model, which has just made the call, gave `wanted`.
bool reply_fits(const model::Model &model, const Call &call, Reply seen, Reply wanted,
                bool reports_refusals);

/// The object that a reply shows to be at the address of a dangling pointer, or nil.
Id heir_shown_by(const Call &call, Reply reply);

} // namespace assoc::kit
