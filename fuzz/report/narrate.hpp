#pragma once

#include "report.hpp"
#include "trace.hpp"
#include "transcript.hpp"

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace assoc::kit {

/// Puts events into words, with the trace's own names.
class Narrator {
public:
  /// It hears each of the events.
  explicit Narrator(const Trace &trace, std::span<const Event> events = {});
  /// Learns the name of any object that the event makes. A reset forgets them all.
  void hear(const Event &event);

  [[nodiscard]] std::string name(Id id) const;
  /// As the trace would write it.
  [[nodiscard]] std::string call(const Event &event) const;
  [[nodiscard]] std::string result(Op op, Reply reply) const;
  /// A clause, such as "v is freed".
  [[nodiscard]] std::string clause(const Event &event) const;

  /// Hears the event, and gives a line for it with the ids that the port knows, or nothing.
  std::string log_line(const Event &event);
  /// The events of a run with no threads, one a line, indented as they nest.
  std::string story(std::span<const Event> events);
  /// The event at `last` is marked.
  [[nodiscard]] Timeline timeline(std::span<const Event> events, std::size_t last) const;

private:
  const Trace &trace_;
  std::vector<std::string> names_{"nil"};
  std::map<Name, int> uses_;
  std::map<Id, int> copies_;
  std::size_t depth_ = 0;
};

/// The calls and deallocs under way at a position, outermost first, leaving out racing threads'.
std::vector<std::size_t> open_at(std::span<const Event> events, std::size_t position);

} // namespace assoc::kit
