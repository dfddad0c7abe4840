// Families of traces, written as text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace assoc::kit {

/// Every text that the pattern stands for. `(a|b)` is either, and may nest. `[3 a#]` is `a1`, `a2`
/// and `a3` on lines of their own. A semicolon ends a line.
std::vector<std::string> expand(std::string_view pattern);

std::string replaced(std::string text, std::string_view mark, std::string_view with);

} // namespace assoc::kit
