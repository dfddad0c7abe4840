#pragma once

#include "rule.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace assoc::kit {

struct Options {
  char **arguments = nullptr; // The command line, for starting again under a sanitizer.

  std::vector<std::string> ports;
  std::vector<std::string> runtimes;
  std::vector<std::string> port_commands;
  Level level = Level::safe;
  double timeout = 2;
  std::string known_failures;
  std::string write_known_failures;

  std::vector<std::string> paths;
  bool no_corpus = false;
  bool fail_fast = false;
  bool in_process = false;
  bool log = false;
  std::optional<double> seconds;
  std::optional<std::uint64_t> traces;
  std::optional<std::uint64_t> seed;
  std::size_t jobs = 1;
  std::size_t depth = 0;
  std::size_t shard = 0; // From 0.
  std::size_t shards = 1;

  std::optional<std::string> save;
  std::string json;
  std::string junit;
  std::string html;
  bool export_json = false;
};

} // namespace assoc::kit
