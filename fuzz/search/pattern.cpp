#include "pattern.hpp"

#include <algorithm>
#include <cassert>

namespace assoc::kit {
namespace {

using Texts = std::vector<std::string>;

/// Reads up to a closing parenthesis, or to the end.
Texts alternatives(std::string_view &rest) {
  Texts all;
  Texts current{""};
  while (!rest.empty() && rest[0] != ')') {
    const char mark = rest[0];
    rest.remove_prefix(1);
    if (mark == '|') {
      all.insert(all.end(), current.begin(), current.end());
      current = {""};
    } else if (mark == '(') {
      Texts longer;
      for (const std::string &end : alternatives(rest)) {
        std::ranges::transform(current, std::back_inserter(longer),
                               [&](const std::string &start) { return start + end; });
      }
      assert(rest.starts_with(')'));
      rest.remove_prefix(1);
      current = std::move(longer);
    } else {
      std::ranges::for_each(current, [&](std::string &text) { text += mark; });
    }
  }
  all.insert(all.end(), current.begin(), current.end());
  return all;
}

std::string with_loops_written_out(std::string text) {
  for (std::size_t open = 0; (open = text.find('[')) != std::string::npos;) {
    const std::size_t space = text.find(' ', open);
    const std::size_t close = text.find(']', open);
    std::string lines;
    for (int round = 1; round <= std::stoi(text.substr(open + 1, space - open)); ++round) {
      lines += replaced(text.substr(space, close - space), "#", std::to_string(round)) + ";";
    }
    text.replace(open, close + 1 - open, lines);
  }
  return text;
}

} // namespace

std::string replaced(std::string text, std::string_view mark, std::string_view with) {
  for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos; at += with.size()) {
    text.replace(at, mark.size(), with);
  }
  return text;
}

Texts expand(std::string_view pattern) {
  Texts texts = alternatives(pattern);
  for (std::string &text : texts) {
    text = replaced(with_loops_written_out(text), ";", "\n");
  }
  return texts;
}

} // namespace assoc::kit
