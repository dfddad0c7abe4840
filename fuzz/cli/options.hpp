#pragma once

#include "rule.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace assoc {

struct Options {
  std::vector<std::string> ports;
  std::vector<std::string> port_commands;
  Level level = Level::safe;
  double timeout = 2;
  std::string known_failures;
  std::string write_known_failures;

  std::vector<std::string> paths;
  bool no_corpus = false;
  bool fail_fast = false;
  std::optional<double> seconds;
  std::optional<std::uint64_t> traces;
  std::optional<std::uint64_t> seed;
  std::size_t jobs = 1;
  std::size_t depth = 0;
  std::size_t shard = 0; // From 0.
  std::size_t shards = 1;

  std::string save = "assoc-failures";
  std::string json;
  std::string junit;
  std::string html;
  bool export_json = false;
};

} // namespace assoc
