#include "report.hpp"
#include "trace.hpp"

#include <nlohmann/json.hpp>

namespace assoc {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json &json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

} // namespace

std::string reports_json(std::span<const Report> reports) {
  Json ports = Json::array();
  for (const Report &report : reports) {
    Json rows = Json::array();
    for (const Row &row : report.rows) {
      Json failures = Json::array();
      for (const Explanation &e : row.explanations) {
        failures.push_back({{"kind", e.kind},
                            {"rule", e.rule},
                            {"file", e.file},
                            {"line", e.line},
                            {"seen", e.seen},
                            {"allowed", e.allowed},
                            {"during", e.during},
                            {"origin", e.origin},
                            {"reproduce", e.reproduce},
                            {"trace", e.trace},
                            {"output", e.output},
                            {"timeline", e.timeline}});
      }
      rows.push_back(
          {{"name", row.name},
           {"about", row.about},
           {"verdict",
            row.standing == Standing::fail ? "fail" : word_for(standing_names, row.standing)},
           {"note", row.note},
           {"failures", failures}});
    }
    ports.push_back({{"port", report.port},
                     {"level", report.level},
                     {"status", report.status()},
                     {"effort", report.effort},
                     {"results", rows}});
  }
  return dump({{"format", 1}, {"ports", ports}}) + "\n";
}

} // namespace assoc
