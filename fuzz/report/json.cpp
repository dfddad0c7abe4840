#include "report.hpp"

#include <nlohmann/json.hpp>

namespace assoc::kit {
namespace {

using Json = nlohmann::ordered_json;

Json explanation_json(const Explanation &e) {
  return {{"kind", e.kind},
          {"rule", e.rule},
          {"file", e.file},
          {"line", e.line},
          {"summary", e.summary},
          {"needs", e.needs},
          {"seen", e.seen},
          {"allowed", e.allowed},
          {"during", e.during},
          {"stopped_in", e.stopped_at},
          {"stack", e.stack},
          {"also", e.also},
          {"origin", e.origin},
          {"reproduce", e.reproduce},
          {"trace", e.trace},
          {"output", e.output},
          {"output_file", e.output_file},
          {"timeline", e.timeline}};
}

Json effort_json(const Effort &effort) {
  return {{"traces", effort.traces},
          {"steered", effort.steered},
          {"too_slow", effort.too_slow},
          {"racing_calls", effort.racing_calls},
          {"schedules", effort.schedules},
          {"overlapping", effort.overlapping},
          {"seed", effort.seed ? Json(*effort.seed) : Json()},
          {"seconds", effort.seconds}};
}

} // namespace

std::string reports_json(std::span<const Report> reports) {
  Json ports = Json::array();
  for (const Report &report : reports) {
    Json rows = Json::array();
    for (const Row &row : report.rows) {
      Json failures = Json::array();
      for (const Explanation &e : row.explanations) {
        failures.push_back(explanation_json(e));
      }
      rows.push_back(
          {{"name", row.name},
           {"about", row.about},
           {"verdict", row.status == RowStatus::fail ? "fail" : row_status_words[row.status]},
           {"note", row.note},
           {"failures", failures}});
    }
    ports.push_back({{"port", report.port},
                     {"level", report.level},
                     {"status", report.status()},
                     {"cut_short", report.is_cut_short},
                     {"effort", report.effort.text()},
                     {"work", effort_json(report.effort)},
                     {"notes", report.notes},
                     {"results", rows}});
  }
  return Json{{"format", 1}, {"ports", ports}}.dump(2, ' ', true, Json::error_handler_t::replace) +
         "\n";
}

} // namespace assoc::kit
