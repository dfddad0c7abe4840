#include "port_setup.hpp"

#include "input_error.hpp"
#include "input_files.hpp"
#include "sanitizers.hpp"
#include "shell.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assoc::kit {

std::vector<PortSource> chosen_ports(const Options &options) {
  std::vector<PortSource> sources;
  std::ranges::transform(options.ports, std::back_inserter(sources), find_port);
  std::ranges::transform(options.runtimes, std::back_inserter(sources), objc_port);
  std::ranges::transform(options.port_commands, std::back_inserter(sources), command_port);
  if (sources.size() > 1 && !(options.known_failures + options.write_known_failures).empty()) {
    throw InputError("a known-failures file belongs to one port; check each port in its own run");
  }
  for (const PortSource &source : sources) {
    restart_with_sanitizer_of(source.library, options.arguments);
  }
  return sources.empty() ? std::vector{find_port("dense")} : sources;
}

PortSetup::PortSetup(const Options &its_options, PortSource source)
    : options(its_options),
      known(parse_known_failures(options.known_failures, options.known_failures.empty()
                                                             ? ""
                                                             : read_file(options.known_failures))),
      runner(std::move(source), Seconds{options.timeout}),
      scope(known.scope_for(options.level, runner.capabilities())) {}

std::string PortSetup::replay_command(const std::string &file) const {
  std::string command =
      fmt::format("assoc replay {} {} {}", shell_word(file.starts_with('-') ? "./" + file : file),
                  runner.source().option, shell_word(runner.source().name));
  command +=
      options.level == Level::safe ? "" : fmt::format(" --level {}", level_words[options.level]);
  return command + (options.timeout == Options{}.timeout
                        ? ""
                        : fmt::format(" --timeout {}", options.timeout));
}

std::string PortSetup::why_left_out(Rule rule) const {
  const Capabilities missing = info(rule).needs.without(scope.capabilities);
  if (info(rule).level > options.level) {
    return fmt::format("its level is {}", level_words[info(rule).level]);
  }
  return missing.empty() ? "" : "needs " + missing.text();
}

} // namespace assoc::kit
