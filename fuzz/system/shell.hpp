#pragma once

#include <string>
#include <string_view>

namespace assoc::kit {

/// Quoted for `sh`, in printable ASCII and well-formed letters alone.
std::string shell_word(std::string_view text);

/// What a helper program prints, or nothing if it is not installed.
std::string output_of(const std::string &command);

} // namespace assoc::kit
