#pragma once

#include "call.hpp"
#include "model.hpp"

namespace assoc {

/// Makes a port's call on the model. For Op::list, the caller then asks the model for the keys.
Reply perform(model::Model &model, const Call &call);

} // namespace assoc
