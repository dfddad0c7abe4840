#include "report.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace assoc {

std::string printable(std::string_view text) {
  using nlohmann::json; // For its repair of UTF-8.
  const std::string quoted = json(text).dump(-1, ' ', false, json::error_handler_t::replace);
  std::string valid = json::parse(quoted).get<std::string>();
  std::ranges::replace_if(
      valid, [](unsigned char c) { return (c < ' ' && c != '\n' && c != '\t') || c == 0x7f; }, '?');
  return valid;
}

} // namespace assoc
