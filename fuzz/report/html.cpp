#include "markup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace assoc::kit {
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
.pass { background: #2a42; } .not-checked { opacity: .7; }
.known-failure, .inconclusive { background: #ea04; }
.FAIL, .unexpected-pass { background: #e334; font-weight: 600; }
section { margin: 1rem 0; padding: .2rem 1.2rem; border: 1px solid #8886; border-left: 4px solid #e33;
  border-radius: 6px; overflow: auto; }
section:target { outline: 2px solid #e33; }
h3 { margin-bottom: 0; }
pre { background: #8882; padding: .8rem; overflow: auto; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .3rem 1rem; }
dt { font-weight: 600; } dd { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
dd, section td { font-family: monospace; }
)";

void add_timeline(pugi::xml_node section, const Timeline &rows) {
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

void add_finding(pugi::xml_node parent, const Report &report, const Explanation &e,
                 const std::string &id) {
  const pugi::xml_node section = element(parent, "section", {}, {{"id", id}});
  element(element(section, "h3", e.summary), "small", fmt::format("{}, {}", report.port, e.file));
  element(section, "p", e.headline());
  if (!e.listing.empty()) {
    element(section, "pre", e.listing);
  }
  if (!e.timeline.empty()) {
    add_timeline(section, e.timeline);
  }
  const pugi::xml_node facts = element(section, "dl");
  for (const auto &[label, value] : e.facts()) {
    element(facts, "dt", label);
    element(facts, "dd", value);
  }
}

/// Gives the id of each row's first finding.
std::map<const Row *, std::string> add_findings(pugi::xml_node body,
                                                std::span<const Report> reports) {
  std::map<const Row *, std::string> ids;
  std::size_t count = 0;
  for (const Report &report : reports) {
    for (const Row &row : report.rows) {
      for (const Explanation &explanation : row.explanations) {
        if (count == 0) {
          element(body, "h2", "Findings");
        }
        const std::string id = fmt::format("f{}", ++count);
        ids.emplace(&row, id);
        add_finding(body, report, explanation, id);
      }
    }
  }
  return ids;
}

void add_cell(pugi::xml_node line, const Row &row, const std::map<const Row *, std::string> &ids) {
  const std::string_view word = row_status_words[row.status];
  std::string its_class(word);
  std::ranges::replace(its_class, ' ', '-');
  const pugi::xml_node cell =
      element(line, "td", ids.contains(&row) ? "" : word, {{"class", its_class}});
  if (ids.contains(&row)) {
    element(cell, "a", word, {{"href", "#" + ids.at(&row)}});
  }
  element(cell, "small", row.note);
}

void add_table(pugi::xml_node body, std::span<const Report> reports,
               const std::map<const Row *, std::string> &ids) {
  const pugi::xml_node table = element(body, "table");
  const pugi::xml_node titles = element(element(table, "thead"), "tr");
  element(titles, "th", {}, {{"colspan", "2"}});
  std::vector<const Row *> subjects;
  for (const Report &report : reports) {
    element(titles, "th", report.port);
    for (const Row &row : report.rows) {
      if (&report == reports.data() || std::ranges::count(subjects, row.name, &Row::name) == 0) {
        subjects.push_back(&row);
      }
    }
  }
  const pugi::xml_node lines = element(table, "tbody");
  for (const Row *subject : subjects) {
    const pugi::xml_node line = element(lines, "tr");
    element(line, "th", subject->name);
    element(line, "td", subject->about);
    for (const Report &report : reports) {
      const auto row = std::ranges::find(report.rows, subject->name, &Row::name);
      row == report.rows.end() ? static_cast<void>(element(line, "td")) : add_cell(line, *row, ids);
    }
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
  element(head, "title", html_title);
  element(head, "style", style);
  const pugi::xml_node body = element(html, "body");
  element(body, "h1", "Associated objects: conformance");
  for (const Report &report : reports) {
    const pugi::xml_node about = element(body, "p");
    element(about, "b", report.port);
    element(about, "span",
            fmt::format(" at level {}: {}{}", report.level, report.counts(),
                        report.is_cut_short ? " (cut short)" : ""));
    element(about, "small", report.effort.text());
    for (const std::string &note : report.notes) {
      element(about, "small", note);
    }
  }
  const auto ids = add_findings(body, reports);
  element(body, "h2", "Verdicts");
  add_table(body, reports, ids);
  return markup_text(document, pugi::format_raw | pugi::format_no_declaration |
                                   pugi::format_no_empty_element_tags);
}

} // namespace assoc::kit
