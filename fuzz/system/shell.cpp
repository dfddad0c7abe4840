#include "shell.hpp"

#include "printable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>

namespace assoc::kit {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_./").find(char(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) {
    return std::string(text);
  }
  // A report would show such a word changed, so it is spelt in octal.
  const bool spelt = printable(text) != text || text.find('\n') != std::string_view::npos;
  std::string quoted;
  for (const unsigned char c : text) {
    if (spelt && (!is_plain(c) || c == '-')) {
      quoted += fmt::format("\\{:03o}", c);
    } else {
      quoted += c == '\'' ? "'\\''" : std::string(1, char(c));
    }
  }
  return spelt ? "\"$(printf '" + quoted + "')\"" : "'" + quoted + "'";
}

std::string output_of(const std::string &command) {
  std::string output;
  // The helper is not the port, and so needs no sanitizer.
  if (std::FILE *pipe = popen(("unset LD_PRELOAD; exec 2>/dev/null; " + command).c_str(), "r")) {
    std::array<char, 4096> buffer{};
    while (std::feof(pipe) == 0 && std::ferror(pipe) == 0) {
      output.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), pipe));
    }
    pclose(pipe);
  }
  return output;
}

} // namespace assoc::kit
