#pragma once

#include "options.hpp"
#include "report.hpp"

#include <span>

namespace assoc::kit {

/// Tries every output path, and refuses one that would replace anything but a report of its kind.
/// Each report then says that the run did not finish, until `write_reports` replaces it.
void prepare_outputs(const Options &options);

/// Writes all that it can before it throws.
void write_reports(const Options &options, std::span<const Report> reports);

} // namespace assoc::kit
