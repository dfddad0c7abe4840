#pragma once

#include <string>
#include <string_view>

namespace assoc::kit {

/// Valid UTF-8 that a terminal, a browser and XML all take as text. Each character that would not
/// be, other than newline and tab, is spelt as \uXXXX.
std::string printable(std::string_view text);

} // namespace assoc::kit
