// Reading the user's files. Each function throws InputError, naming the path.
#pragma once

#include "trace.hpp"

#include <span>
#include <string>
#include <vector>

namespace assoc::kit {

std::string read_file(const std::string &path);

/// Each file, and each .trace file under each folder. Other files are named on standard error.
std::vector<Trace> read_traces(std::span<const std::string> paths);
/// A file, and not a folder. Probable slips are shown on standard error.
Trace read_trace(const std::string &path);

std::vector<Trace> builtin_corpus();

} // namespace assoc::kit
