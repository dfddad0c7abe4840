#include "markup.hpp"
#include "trace.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assoc {
namespace {

// The writer escapes angle brackets and ampersands, which a style element would not undo.
constexpr const char *style = R"(
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif; }
body { max-width: 76rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; width: 100%; }
th, td { padding: .3rem .6rem; text-align: left; vertical-align: top; border-bottom: 1px solid #8884; }
thead th { position: sticky; top: 0; background: Canvas; overflow-wrap: anywhere; min-width: 7rem; }
tbody th { white-space: nowrap; }
small { display: block; opacity: .75; font-weight: normal; }
.s0 { background: #2a42; } .s1 { opacity: .65; } .s2, .s3 { background: #ea04; }
.s4, .s5 { background: #e334; font-weight: 600; }
section { display: none; position: fixed; inset: 4vh 4vw; overflow: auto; padding: 1rem 2rem;
  background: Canvas; border-radius: 8px; box-shadow: 0 0 0 100vmax #0008; }
section:target { display: block; }
.close { float: right; }
pre { background: #8882; padding: .8rem; overflow: auto; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .3rem 1rem; }
dt { font-weight: 600; } dd { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
dd, section td { font-family: monospace; }
)";

void add_timeline(pugi::xml_node section, const std::vector<std::vector<std::string>> &rows) {
  const pugi::xml_node table = element(section, "table");
  const std::size_t columns = rows[0].size();
  const pugi::xml_node head = element(table, "tr");
  for (std::size_t column = 1; column <= columns; ++column) {
    element(head, "th", thread_title(column % columns));
  }
  for (const auto &row : rows) {
    const pugi::xml_node line = element(table, "tr");
    for (std::size_t column = 1; column <= columns; ++column) {
      element(line, "td", row[column % columns]);
    }
  }
}

void add_explanation(pugi::xml_node section, const std::string &port, const Explanation &e) {
  element(section, "h2", headline(e));
  element(section, "pre", e.listing);
  if (!e.timeline.empty()) {
    add_timeline(section, e.timeline);
  }
  const pugi::xml_node facts = element(section, "dl");
  for (const auto &[label, value] : {std::pair{"port", port},
                                     {"file", e.file},
                                     {"seen", e.seen},
                                     {"allowed", e.allowed},
                                     {"during", e.during},
                                     {"output", e.output},
                                     {"found in", e.origin},
                                     {"reproduce", e.reproduce}}) {
    if (!value.empty()) {
      element(facts, "dt", label);
      element(facts, "dd", value);
    }
  }
}

void add_cell(pugi::xml_node body, pugi::xml_node line, const std::string &port, const Row &row,
              const std::string &id) {
  const std::string_view standing = word_for(standing_names, row.standing);
  const pugi::xml_node cell =
      element(line, "td", row.explanations.empty() ? standing : "",
              {{"class", fmt::format("s{}", int(row.standing))}, {"title", row.note}});
  if (row.explanations.empty()) {
    return;
  }
  element(cell, "a", standing, {{"href", "#" + id}});
  const pugi::xml_node section = element(body, "section", {}, {{"id", id}});
  element(section, "a", "close", {{"href", "#closed"}, {"class", "close"}});
  for (const Explanation &explanation : row.explanations) {
    add_explanation(section, port, explanation);
  }
}

} // namespace

std::string reports_html(std::span<const Report> reports) {
  pugi::xml_document document;
  document.append_child(pugi::node_doctype).set_value("html");
  const pugi::xml_node html = element(document, "html", {}, {{"lang", "en"}});
  const pugi::xml_node head = element(html, "head");
  element(head, "meta", {}, {{"charset", "utf-8"}});
  element(head, "meta", {}, {{"name", "viewport"}, {"content", "width=device-width"}});
  element(head, "title", "assoc conformance report");
  element(head, "style", style);
  const pugi::xml_node body = element(html, "body");
  element(body, "h1", "Associated objects: conformance");
  element(body, "p", fmt::format("Level {}. Select a failure to see its trace.", reports[0].level));

  const pugi::xml_node table = element(body, "table");
  const pugi::xml_node titles = element(element(table, "thead"), "tr");
  element(titles, "th", {}, {{"colspan", "2"}});
  std::vector<const Row *> subjects;
  for (const Report &report : reports) {
    element(element(titles, "th", report.port), "small", report.counts());
    for (const Row &row : report.rows) {
      if (&report == reports.data() || std::ranges::count(subjects, row.name, &Row::name) == 0) {
        subjects.push_back(&row);
      }
    }
  }
  const pugi::xml_node lines = element(table, "tbody");
  for (std::size_t cells = 0; const Row *subject : subjects) {
    const pugi::xml_node line = element(lines, "tr");
    element(line, "th", subject->name);
    element(line, "td", subject->about);
    for (const Report &report : reports) {
      const auto row = std::ranges::find(report.rows, subject->name, &Row::name);
      row == report.rows.end()
          ? static_cast<void>(element(line, "td"))
          : add_cell(body, line, report.port, *row, fmt::format("f{}", ++cells));
    }
  }
  return markup_text(document, pugi::format_raw | pugi::format_no_declaration |
                                   pugi::format_no_empty_element_tags);
}

} // namespace assoc
