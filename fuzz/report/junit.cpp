#include "markup.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assoc::kit {
namespace {

std::string_view tag_for(const Row &row) {
  constexpr Vocabulary<RowStatus, 5> tags{{{{RowStatus::not_checked, "skipped"},
                                            {RowStatus::known, "skipped"},
                                            {RowStatus::inconclusive, "error"},
                                            {RowStatus::unexpected_pass, "failure"},
                                            {RowStatus::fail, "failure"}}}};
  return tags[row.status];
}

std::string time_text(double seconds) { return fmt::format("{:.3f}", seconds); }

} // namespace

std::string reports_junit(std::span<const Report> reports) {
  pugi::xml_document document;
  const pugi::xml_node suites = element(document, "testsuites");
  for (const Report &report : reports) {
    const auto count = [&](std::string_view tag) {
      return std::to_string(std::ranges::count(report.rows, tag, tag_for));
    };
    const pugi::xml_node suite = element(suites, "testsuite", {},
                                         {{"name", report.port},
                                          {"tests", std::to_string(report.rows.size())},
                                          {"failures", count("failure")},
                                          {"errors", count("error")},
                                          {"skipped", count("skipped")},
                                          {"time", time_text(report.effort.seconds)}});
    for (const Row &row : report.rows) {
      const pugi::xml_node test = element(
          suite, "testcase", {},
          {{"classname", report.port}, {"name", row.name}, {"time", time_text(row.seconds)}});
      std::string body;
      for (const Explanation &explanation : row.explanations) {
        body += explanation_text(explanation);
      }
      if (row.status != RowStatus::pass) {
        const std::string status(row_status_words[row.status]);
        element(test, std::string(tag_for(row)).c_str(), body,
                {{"message", status + ": " + row.note}});
      }
    }
  }
  return markup_text(document, pugi::format_default);
}

} // namespace assoc::kit
