#include "capability.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

namespace assoc::kit {

Capabilities Capabilities::all() {
  Capabilities all;
  all.bits_ = (1U << capability_names.size()) - 1;
  return sizeof(void *) < 8 ? all.without({Capability::wide_keys}) : all;
}

Capabilities Capabilities::parse(std::string_view names) {
  Capabilities parsed;
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find_first_of(" ,"));
    names.remove_prefix(std::min(name.size() + 1, names.size()));
    const auto *found =
        std::ranges::find_if(capability_names, [&](auto each) { return each.second == name; });
    if (found != capability_names.end()) {
      parsed.add(found->first);
    } else if (!name.empty()) {
      throw std::invalid_argument(
          fmt::format("unknown capability '{}'; the choices are {}, 32-bit-keys", name,
                      all().without({Capability::wide_keys, Capability::library}).text()));
    }
  }
  return parsed;
}

std::vector<std::string_view> Capabilities::names() const {
  std::vector<std::string_view> names;
  for (const auto &[capability, name] : capability_names) {
    if (has(capability)) {
      names.push_back(name);
    }
  }
  return names;
}

std::string Capabilities::text() const { return fmt::format("{}", fmt::join(names(), ", ")); }

} // namespace assoc::kit
