// Lines and words of the text files that people write: traces and known-failure lists.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace assoc::kit {

/// Equal but for ASCII letter case.
bool same_word(std::string_view left, std::string_view right);

/// Splits UTF-8 text into words, a line at a time. Comments go, and braces and `=>` stand alone.
class LineReader {
public:
  LineReader(std::string_view file, std::string_view text, std::uint32_t first_line = 1);

  /// False at the end of the text.
  bool next(std::vector<std::string_view> &words);
  [[nodiscard]] std::uint32_t line() const { return line_; }
  /// The current line, comment and all.
  [[nodiscard]] std::string_view text() const { return text_; }
  /// The same, with its line ending.
  [[nodiscard]] std::string_view bytes() const { return {text_.begin(), rest_.begin()}; }
  [[noreturn]] void fail(std::string_view problem) const;

private:
  std::string_view file_;
  std::string_view rest_;
  std::string_view text_;
  std::uint32_t line_;
};

} // namespace assoc::kit
