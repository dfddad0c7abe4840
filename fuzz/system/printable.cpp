#include "printable.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace assoc::kit {
namespace {

/// Controls, marks that reorder or break lines, and what XML forbids.
constexpr auto unsafe = std::to_array<std::pair<unsigned, unsigned>>({{0x00, 0x08},
                                                                      {0x0b, 0x1f},
                                                                      {0x7f, 0x9f},
                                                                      {0x061c, 0x061c},
                                                                      {0x200e, 0x200f},
                                                                      {0x2028, 0x202e},
                                                                      {0x2066, 0x2069},
                                                                      {0xfffe, 0xffff}});

} // namespace

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return (c >= ' ' && c <= '~') || c == '\n'; })) {
    return std::string(text);
  }
  using nlohmann::json; // For its repair of UTF-8.
  const std::string valid =
      json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
  std::string shown;
  for (std::size_t at = 0, length = 0; at < valid.size(); at += length) {
    const auto lead = static_cast<unsigned char>(valid[at]);
    length = std::max(1, std::countl_one(lead));
    unsigned code = length == 1 ? lead : lead & (0x7fU >> length);
    for (const unsigned char next : valid.substr(at + 1, length - 1)) {
      code = (code << 6) | (next & 0x3fU);
    }
    const bool is_unsafe = std::ranges::any_of(
        unsafe, [&](auto range) { return code >= range.first && code <= range.second; });
    shown += is_unsafe ? fmt::format("\\u{:04x}", code) : valid.substr(at, length);
  }
  return shown;
}

} // namespace assoc::kit
