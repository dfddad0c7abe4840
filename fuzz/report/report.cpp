#include "report.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assoc {

ExitStatus Report::status() const {
  const auto any = [&](Standing standing) {
    return std::ranges::count(rows, standing, &Row::standing) > 0;
  };
  if (any(Standing::fail) || any(Standing::unexpected_pass)) {
    return ExitStatus::fails;
  }
  const bool checked = any(Standing::pass) || any(Standing::known);
  return checked && !any(Standing::inconclusive) ? ExitStatus::conforms : ExitStatus::inconclusive;
}

std::string Report::counts() const {
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < standing_names.size(); ++index) {
    if (const auto count = std::ranges::count(rows, static_cast<Standing>(index), &Row::standing)) {
      parts.push_back(fmt::format("{} {}", count, standing_names[index]));
    }
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

} // namespace assoc
