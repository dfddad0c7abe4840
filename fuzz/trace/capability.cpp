#include "capability.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace assoc {

Capabilities Capabilities::all() {
  Capabilities all;
  all.bits_ = (1U << capability_names.size()) - 1;
  return all;
}

Capabilities Capabilities::parse(std::string_view names) {
  Capabilities parsed;
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find_first_of(" ,"));
    names.remove_prefix(std::min(name.size() + 1, names.size()));
    const auto *found = std::ranges::find(capability_names, name);
    if (found != capability_names.end()) {
      parsed.add(static_cast<Capability>(found - capability_names.begin()));
    } else if (!name.empty()) {
      throw std::invalid_argument(
          fmt::format("unknown capability '{}'; the choices are {}", name, all().text()));
    }
  }
  return parsed;
}

std::vector<std::string_view> Capabilities::names() const {
  std::vector<std::string_view> names;
  for (std::size_t index = 0; index < capability_names.size(); ++index) {
    if (has(static_cast<Capability>(index))) {
      names.push_back(capability_names[index]);
    }
  }
  return names;
}

std::string Capabilities::text() const { return fmt::format("{}", fmt::join(names(), ", ")); }

} // namespace assoc
