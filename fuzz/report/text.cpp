#include "report.hpp"

#include "printable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

namespace assoc::kit {
namespace {

std::string timeline_text(const Timeline &rows) {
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
  std::string text = fmt::format("  {:<12}", fmt::format("{}:", label));
  for (const char c : value) {
    text += c == '\n' ? "\n              " : std::string(1, c);
  }
  return text + "\n";
}

std::string row_text(const Row &row, std::size_t width) {
  std::string text =
      fmt::format("{:{}}  {:<15}  {}", row.name, width, row_status_words[row.status], row.note);
  text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  for (const Explanation &e :
       row.about.empty() ? std::span<const Explanation>() : row.explanations) {
    text += fmt::format("{:{}}  see {}\n", "", width, e.file);
    for (const std::string &other : e.also) {
      text += fmt::format("{:{}}  also {}\n", "", width, other);
    }
  }
  return text;
}

/// A heading, and then names on as few lines as will do.
std::string name_list(const std::string &heading, const std::vector<std::string> &names) {
  std::string text = heading + ":";
  std::size_t column = text.size();
  for (const std::string &name : names) {
    const bool fits = column + 1 + name.size() <= 100;
    text += (fits ? " " : "\n  ") + name;
    column = (fits ? column + 1 : 2) + name.size();
  }
  return text + "\n";
}

} // namespace

std::string explanation_text(const Explanation &e) {
  std::string text =
      fmt::format("{}{}: {}: {}\n{}{}", e.file, e.line == 0 ? "" : fmt::format(":{}", e.line),
                  e.kind == "inconclusive" ? e.kind : "error", e.headline(), e.listing,
                  timeline_text(e.timeline));
  for (const auto &[label, value] : e.facts()) {
    text += field(label, value);
  }
  return text;
}

std::string report_text(const Report &report) {
  std::string text;
  std::vector<const Row *> single;
  std::map<std::string, std::vector<std::string>> lists;
  std::size_t width = 0;
  for (const Row &row : report.rows) {
    for (const Explanation &e :
         row.about.empty() ? row.explanations : std::span<const Explanation>()) {
      text += explanation_text(e) + "\n";
    }
    if (!row.about.empty() && row.status == RowStatus::pass) {
      lists["pass"].push_back(row.name);
    } else if (!row.about.empty() && row.status == RowStatus::not_checked) {
      lists[fmt::format("not checked ({})", row.note)].push_back(row.name);
    } else if (!row.note.empty()) {
      single.push_back(&row);
      width = std::max(width, row.name.size());
    }
  }
  for (const auto &[status, word] : row_status_words.words | std::views::reverse) {
    for (const Row *row : single) {
      text += row->status == status ? row_text(*row, width) : "";
    }
  }
  for (const auto &[heading, names] : lists) {
    text += name_list(heading, names);
  }
  for (const std::string &note : report.notes) {
    text += "note: " + note + "\n";
  }
  return printable(fmt::format("{}{}{} at level {}: {} ({})\n", text,
                               text.empty() || text.ends_with("\n\n") ? "" : "\n", report.port,
                               report.level, report.counts(), report.effort.text()));
}

} // namespace assoc::kit
