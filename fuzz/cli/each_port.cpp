#include "each_port.hpp"

#include "explain.hpp"
#include "files.hpp"
#include "input_error.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assoc {

std::vector<PortSource> chosen_ports(const Options &options) {
  std::vector<PortSource> sources;
  std::ranges::transform(options.ports, std::back_inserter(sources), find_port);
  std::ranges::transform(options.port_commands, std::back_inserter(sources), command_port);
  if (sources.size() > 1 && !(options.known_failures + options.write_known_failures).empty()) {
    throw InputError("a known-failures file belongs to one port; check each port in its own run");
  }
  return sources.empty() ? std::vector{find_port("dense")} : sources;
}

ExitStatus report_on_each_port(const Options &options, bool every_row,
                               const std::function<void(const Target &, Report &)> &fill) {
  std::vector<Report> reports;
  ExitStatus status = ExitStatus::conforms;
  for (const PortSource &source : chosen_ports(options)) {
    const Target target(options, source);
    Report &report = reports.emplace_back(
        Report{source.name, std::string(word_for(level_names, options.level)), "nothing ran", {}});
    if (const Sandbox::Ending &start = target.subject.start(); start.stop != Stop::none) {
      report.rows.push_back(
          {"handshake", "", Standing::fail, start.detail, {explain_start(source.name, start)}});
    } else {
      fill(target, report);
    }
    fmt::print("{}{}", reports.size() > 1 ? "\n" : "", report_text(report, every_row));
    status = status == ExitStatus::fails || report.status() == ExitStatus::conforms
                 ? status
                 : report.status();
  }
  for (const auto &[path, format] : {std::pair{&options.json, &reports_json},
                                     {&options.junit, &reports_junit},
                                     {&options.html, &reports_html}}) {
    if (!path->empty()) {
      write_file(*path, format(reports));
    }
  }
  return status;
}

} // namespace assoc
