// Lines and words of the text files that people write: traces and known-failure lists.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace assoc {

/// A fault in what the user supplied. The message names the place.
class InputError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
  InputError(std::string_view file, std::uint32_t line, std::string_view problem);
};

/// Equal but for ASCII letter case.
bool same_word(std::string_view left, std::string_view right);

/// Splits UTF-8 text into words, a line at a time. Comments go, and braces and `=>` stand alone.
class LineReader {
public:
  LineReader(std::string_view file, std::string_view text);

  /// False at the end of the text.
  bool next(std::vector<std::string_view> &words);
  [[nodiscard]] std::uint32_t line() const { return line_; }
  /// The current line, comment and all.
  [[nodiscard]] std::string_view text() const { return text_; }
  [[noreturn]] void fail(std::string_view problem) const;

private:
  std::string_view file_;
  std::string_view rest_;
  std::string_view text_;
  std::uint32_t line_ = 0;
};

} // namespace assoc
