#include "words.hpp"

#include "input_error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace assoc::kit {
namespace {

/// Besides space and tab: no-break, ideographic and zero-width spaces, and the byte-order mark.
std::size_t space_at(std::string_view text) {
  static constexpr std::array<std::string_view, 5> wide{"\u00a0", "\u202f", "\u3000", "\u200b",
                                                        "\ufeff"};
  if (static_cast<unsigned char>(text[0]) < 0x80) {
    return text[0] == ' ' || text[0] == '\t' ? 1 : 0;
  }
  const auto *found =
      std::ranges::find_if(wide, [&](auto space) { return text.starts_with(space); });
  return found == wide.end() ? 0 : found->size();
}

std::size_t mark_at(std::string_view text) {
  if (text[0] == '{' || text[0] == '}') {
    return 1;
  }
  return text.starts_with("=>") ? 2 : 0;
}

} // namespace

bool same_word(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  });
}

LineReader::LineReader(std::string_view file, std::string_view text, std::uint32_t first_line)
    : file_(file), rest_(text), line_(first_line - 1) {}

bool LineReader::next(std::vector<std::string_view> &words) {
  if (rest_.empty()) {
    return false;
  }
  ++line_;
  const auto *line_end = std::ranges::find_if(rest_, [](char c) { return c == '\r' || c == '\n'; });
  std::string_view line = text_ = {rest_.begin(), line_end};
  rest_.remove_prefix(line.size());
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));

  if (line.find('\0') != std::string_view::npos) {
    fail("this is not UTF-8 text; if it is UTF-16, save it again as UTF-8");
  }
  line = line.substr(0, line.find('#'));
  words.clear();
  while (!line.empty()) {
    if (const std::size_t space = space_at(line)) {
      line.remove_prefix(space);
      continue;
    }
    std::size_t length = mark_at(line);
    if (length == 0) {
      for (; length < line.size() && space_at(line.substr(length)) == 0 &&
             mark_at(line.substr(length)) == 0;
           ++length) {
        if (std::iscntrl(static_cast<unsigned char>(line[length])) != 0) {
          fail(fmt::format("unexpected control character {:#04x}", int{line[length]}));
        }
      }
    }
    words.push_back(line.substr(0, length));
    line.remove_prefix(length);
  }
  return true;
}

void LineReader::fail(std::string_view problem) const { throw InputError(file_, line_, problem); }

} // namespace assoc::kit
