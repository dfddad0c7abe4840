#include "report.hpp"
#include "trace.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assoc {
namespace {

std::string timeline_text(const std::vector<std::vector<std::string>> &rows) {
  if (rows.empty()) {
    return "";
  }
  std::vector<std::string> heads;
  std::vector<std::size_t> widths;
  for (std::size_t column = 0; column < rows[0].size(); ++column) {
    heads.push_back(thread_title(column));
    widths.push_back(heads.back().size());
    for (const auto &row : rows) {
      widths.back() = std::max(widths.back(), row[column].size());
    }
  }
  std::string text;
  const auto add = [&](const std::vector<std::string> &row) {
    text += "    ";
    for (std::size_t column = 1; column < row.size(); ++column) {
      text += fmt::format("{:{}} | ", row[column], widths[column]);
    }
    text += row[0];
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  };
  add(heads);
  std::ranges::for_each(rows, add);
  return text;
}

std::string field(std::string_view label, std::string_view value) {
  std::string text = value.empty() ? "" : fmt::format("  {:<11}", label);
  for (const char c : value) {
    text += c == '\n' ? "\n             " : std::string(1, c);
  }
  return text.empty() ? text : text + "\n";
}

} // namespace

std::string thread_title(std::size_t column) {
  return column == 0 ? "afterwards" : fmt::format("thread {}", column);
}

std::string headline(const Explanation &e) {
  const bool named_by_rule = e.kind == "mismatch";
  return fmt::format("{}{}{}", e.rule.empty() ? "" : e.rule + ": ", e.sentence,
                     named_by_rule || e.rule.empty() ? "" : " [" + e.kind + "]");
}

std::string explanation_text(const Explanation &e) {
  return fmt::format(
      "{}{}: {}: {}\n{}{}{}{}{}{}{}{}", e.file, e.line == 0 ? "" : fmt::format(":{}", e.line),
      e.kind == "inconclusive" ? e.kind : "error", headline(e), e.listing,
      timeline_text(e.timeline), field("seen:", e.seen), field("allowed:", e.allowed),
      field("during:", e.during), field("output:", e.output), field("found in:", e.origin),
      field("reproduce:", e.reproduce));
}

std::string report_text(const Report &report, bool every_row) {
  const auto is_shown = [&](const Row &row) {
    return every_row || (row.explanations.empty() && row.standing != Standing::pass) ||
           (row.about.empty() && !row.note.empty());
  };
  std::size_t width = 0;
  for (const Row &row : report.rows) {
    width = is_shown(row) ? std::max(width, row.name.size()) : width;
  }
  std::string text;
  for (const Row &row : report.rows) {
    if (is_shown(row)) {
      text += fmt::format("{:{}}  {:<15}  {}", row.name, width,
                          word_for(standing_names, row.standing), row.note);
      text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
    }
  }
  for (const Row &row : report.rows) {
    for (const Explanation &explanation : row.explanations) {
      text += row.standing == Standing::known
                  ? ""
                  : (text.empty() ? "" : "\n") + explanation_text(explanation);
    }
  }
  return printable(fmt::format("{}{}{} at level {}: {} ({})\n", text, text.empty() ? "" : "\n",
                               report.port, report.level, report.counts(), report.effort));
}

} // namespace assoc
