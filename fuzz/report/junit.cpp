#include "markup.hpp"
#include "trace.hpp"

#include <algorithm>

namespace assoc {
namespace {

std::string_view tag_for(const Row &row) {
  constexpr std::array<std::string_view, 6> tags{"",      "skipped", "skipped",
                                                 "error", "failure", "failure"};
  return word_for(tags, row.standing);
}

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
                                          {"skipped", count("skipped")}});
    for (const Row &row : report.rows) {
      const pugi::xml_node test =
          element(suite, "testcase", {}, {{"classname", report.port}, {"name", row.name}});
      std::string body;
      for (const Explanation &explanation : row.explanations) {
        body += explanation_text(explanation);
      }
      if (row.standing != Standing::pass) {
        const std::string standing(word_for(standing_names, row.standing));
        element(test, std::string(tag_for(row)).c_str(), body,
                {{"message", standing + ": " + row.note}});
      }
    }
  }
  return markup_text(document, pugi::format_default);
}

} // namespace assoc
