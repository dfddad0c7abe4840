// What a run has to say, as plain text that every format prints in its own way.
#pragma once

#include "trace.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assoc::kit {

enum class RowStatus : std::uint8_t {
  pass,
  not_checked,
  known,
  inconclusive,
  unexpected_pass,
  fail
};
inline constexpr Vocabulary<RowStatus, 6> row_status_words{
    {{{RowStatus::pass, "pass"},
      {RowStatus::not_checked, "not checked"},
      {RowStatus::known, "known failure"},
      {RowStatus::inconclusive, "inconclusive"},
      {RowStatus::unexpected_pass, "unexpected pass"},
      {RowStatus::fail, "FAIL"}}}};

/// A row for each event of a race, with a column for each thread, and column 0 for what follows.
using Timeline = std::vector<std::vector<std::string>>;

struct Explanation {
  std::string file;
  std::uint32_t line = 0; // 0 if the fault is at no line.
  std::string kind;       // mismatch, expectation, crash, hang and so on
  std::string rule;       // Empty if none is broken.
  std::string sentence;
  std::string summary; // What went wrong, in one clause.
  std::string needs;
  std::string seen;
  std::string allowed;
  std::string during;
  std::string stopped_at; // Where a racing thread was preempted.
  std::string stack;
  std::string origin;
  std::string reproduce;
  std::string listing; // The trace, or the part of it round `line`, with line numbers.
  std::string trace;   // All of it, if it is short.
  std::string output;  // An excerpt of what the port wrote.
  std::string output_file;
  std::vector<std::string> also; // The other signs of the same bug.
  Timeline timeline;

  /// Those that are not empty, with their labels.
  [[nodiscard]] std::vector<std::pair<std::string_view, std::string>> facts() const;
  [[nodiscard]] std::string headline() const;
};

/// A rule, or one of the user's traces.
struct Row {
  std::string name;
  std::string about{}; // Empty unless it is a rule.
  RowStatus status = RowStatus::pass;
  std::string note{};
  std::vector<Explanation> explanations{};
  double seconds = 0; // Spent on this row alone. Most traces serve many rules, and count for none.
};

struct Effort {
  std::uint64_t traces = 0;
  std::uint64_t steered = 0;
  std::uint64_t too_slow = 0;
  std::uint64_t racing_calls = 0;
  std::uint64_t schedules = 0;
  std::uint64_t overlapping = 0;
  std::optional<std::uint64_t> seed{};
  double seconds = 0;

  [[nodiscard]] std::string text() const;
};

enum class ExitStatus : std::uint8_t { conforms = 0, fails = 1, bad_input = 2, inconclusive = 3 };

struct Report {
  std::string port;
  std::string level;
  Effort effort{};
  std::vector<Row> rows{};
  std::vector<std::string> notes{};
  bool is_cut_short = false;

  /// Adds a row that says why, so that the status is not 0.
  void cut_short(std::string_view why);
  /// Inconclusive if nothing at all was checked.
  [[nodiscard]] ExitStatus status() const;
  /// Such as "40 pass, 2 FAIL".
  [[nodiscard]] std::string counts() const;
};

inline constexpr std::string_view html_title = "assoc conformance report";

std::string thread_title(std::size_t column);
std::string explanation_text(const Explanation &explanation);
/// The rows, worst first. The explanations of rules are left out, since each was shown when found.
std::string report_text(const Report &report);
std::string reports_json(std::span<const Report> reports);
std::string reports_junit(std::span<const Report> reports);
std::string reports_html(std::span<const Report> reports);

} // namespace assoc::kit
