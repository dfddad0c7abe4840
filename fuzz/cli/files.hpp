// Reading and writing the user's files. Each function throws InputError, naming the path.
#pragma once

#include "trace.hpp"

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assoc {

std::string read_file(const std::string &path);
void write_file(const std::string &path, std::string_view text);

/// Writes STEM.trace in `folder`, or STEM-2.trace and so on if another file has that name.
std::string save_new_trace(const std::filesystem::path &folder, std::string_view stem,
                           std::string_view text);

/// Each file, and each .trace file under each folder.
std::vector<Trace> read_traces(std::span<const std::string> paths);
/// A file, and not a folder.
Trace read_trace(const std::string &path);

std::vector<Trace> builtin_corpus();

} // namespace assoc
