#pragma once

#include "trace.hpp"
#include "transcript.hpp"

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace assoc {

/// Puts a transcript's events into words, with the trace's own names.
class Narrator {
public:
  Narrator(const Trace &trace, std::span<const Event> events);

  [[nodiscard]] std::string name(Id id) const;
  /// As the trace would write it.
  [[nodiscard]] std::string call(const Event &event) const;
  [[nodiscard]] std::string result(Op op, Reply reply) const;
  /// A clause, such as "v is freed".
  [[nodiscard]] std::string clause(const Event &event) const;
  /// The calls and deallocs under way at a position, outermost first.
  [[nodiscard]] std::vector<std::size_t> open_at(std::size_t position) const;
  /// The events of the run, one a line, indented as they nest.
  [[nodiscard]] std::string story() const;
  /// A row for each event of a race, with a column for each thread and column 0 for what follows.
  [[nodiscard]] std::vector<std::vector<std::string>> timeline(std::size_t last) const;

private:
  const Trace &trace_;
  std::span<const Event> events_;
  std::vector<std::string> names_;
};

} // namespace assoc
