// What a run has to say, as plain text that every format prints in its own way.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assoc {

/// Of a row. The JUnit and HTML reports index by it.
enum class Standing : std::uint8_t {
  pass,
  not_checked,
  known,
  inconclusive,
  unexpected_pass,
  fail
};
inline constexpr std::array<std::string_view, 6> standing_names{
    "pass", "not checked", "known failure", "inconclusive", "unexpected pass", "FAIL"};

struct Explanation {
  std::string file;
  std::uint32_t line = 0; // 0 if the fault is at no line.
  std::string kind;       // mismatch, expectation, crash, hang and so on
  std::string rule;       // Empty if none is broken.
  std::string sentence;
  std::string seen;
  std::string allowed;
  std::string during;
  std::string origin;
  std::string reproduce;
  std::string listing; // The trace, or the part of it round `line`, with line numbers.
  std::string trace;   // All of it, if it is short.
  std::string output;  // The last lines that the port wrote.
  std::vector<std::vector<std::string>> timeline;
};

/// A rule or, in a replay, a file.
struct Row {
  std::string name;
  std::string about;
  Standing standing = Standing::pass;
  std::string note;
  std::vector<Explanation> explanations{};
};

enum class ExitStatus : std::uint8_t { conforms, fails, bad_input, inconclusive };

struct Report {
  std::string port;
  std::string level;
  std::string effort; // How much was run.
  std::vector<Row> rows;

  /// Inconclusive if nothing at all was checked.
  [[nodiscard]] ExitStatus status() const;
  /// Such as "40 pass, 2 FAIL".
  [[nodiscard]] std::string counts() const;
};

/// Valid UTF-8 with no control characters but newline and tab: safe for a terminal and for XML.
std::string printable(std::string_view text);

std::string thread_title(std::size_t column);
std::string headline(const Explanation &explanation);
std::string explanation_text(const Explanation &explanation);
/// With `every_row` false, rows that pass with nothing to note are left out.
std::string report_text(const Report &report, bool every_row);
std::string reports_json(std::span<const Report> reports);
std::string reports_junit(std::span<const Report> reports);
std::string reports_html(std::span<const Report> reports);

} // namespace assoc
