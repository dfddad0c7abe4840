#include "report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace assoc::kit {

std::vector<std::pair<std::string_view, std::string>> Explanation::facts() const {
  std::vector<std::pair<std::string_view, std::string>> all{
      {"seen", seen},
      {"allowed", allowed},
      {"during", during},
      {"needs", needs},
      {"stopped in", stopped_at},
      {"stack", stack},
      {"output", output},
      {"all output", output_file},
      {"also", fmt::format("{}", fmt::join(also, "\n"))},
      {"found in", origin},
      {"reproduce", reproduce}};
  std::erase_if(all, [](const auto &fact) { return fact.second.empty(); });
  return all;
}

std::string Explanation::headline() const {
  return fmt::format("{}{}{}", rule.empty() ? "" : rule + ": ", sentence,
                     kind == "mismatch" || rule.empty() ? "" : " [" + kind + "]");
}

std::string Effort::text() const {
  return fmt::format(
      "{} {}{}{}, {:.1f} s", traces, traces == 1 ? "trace" : "traces",
      schedules == 0 ? "" : fmt::format(", {} schedules, {} with overlap", schedules, overlapping),
      seed ? fmt::format(", seed {}", *seed) : "", seconds);
}

void Report::cut_short(std::string_view why) {
  is_cut_short = true;
  rows.push_back({.name = "run",
                  .status = RowStatus::inconclusive,
                  .note = fmt::format("cut short, because {}", why)});
}

ExitStatus Report::status() const {
  const auto any = [&](RowStatus wanted) {
    return std::ranges::count(rows, wanted, &Row::status) > 0;
  };
  if (any(RowStatus::fail) || any(RowStatus::unexpected_pass)) {
    return ExitStatus::fails;
  }
  const bool has_checked = effort.traces > 0 && (any(RowStatus::pass) || any(RowStatus::known));
  return has_checked && !any(RowStatus::inconclusive) ? ExitStatus::conforms
                                                      : ExitStatus::inconclusive;
}

std::string Report::counts() const {
  std::vector<std::string> parts;
  for (const auto &[each, word] : row_status_words.words) {
    if (const auto count = std::ranges::count(rows, each, &Row::status)) {
      parts.push_back(fmt::format("{} {}", count, word));
    }
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string thread_title(std::size_t column) {
  return column == 0 ? "afterwards" : fmt::format("thread {}", column);
}

} // namespace assoc::kit
