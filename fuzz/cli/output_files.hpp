// Writing the user's files, each whole or not at all. Each function throws InputError.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace assoc::kit {

void write_file(const std::string &path, std::string_view text);
/// A device or a pipe, which cannot be replaced, or one of our own descriptors, which must not be.
bool is_stream(const std::string &path);
/// Throws if nothing could be written there. It leaves nothing behind.
void try_path(const std::filesystem::path &path, bool is_folder);
bool is_same_file(const std::filesystem::path &left, const std::filesystem::path &right);

/// Writes STEM.ENDING in `folder`, or STEM-2.ENDING and so on if another file has that name.
std::string save_new_file(const std::filesystem::path &folder, std::string_view stem,
                          std::string_view ending, std::string_view text);

/// These two make the text printable, and leave a failure to be seen in the stream's state.
void show(std::string_view text);
void warn(std::string_view text);

} // namespace assoc::kit
