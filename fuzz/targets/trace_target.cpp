#include "trace_target.hpp"

#include "catalogue.hpp"
#include "explain.hpp"
#include "parse.hpp"
#include "print.hpp"
#include "validate.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <utility>

namespace assoc::kit {
namespace {

// Short of the chain limit, which a port in this process could not be stopped at.
constexpr std::size_t most_steps = limits::chain_depth - limits::block_depth;

const Trace *running = nullptr;

void print_running_trace() {
  if (const Trace *trace = std::exchange(running, nullptr)) {
    fmt::print(stderr, "# The trace that was running:\n{}", trace_text(*trace));
  }
}

struct OpenPort {
  explicit OpenPort(const std::string &name)
      : rig(find_port(name).open(), *transcript), scope(Level::safe, rig.capabilities()) {}
  SharedTranscript transcript;
  Rig rig;
  Scope scope;
};

} // namespace

std::optional<Trace> parse_input(std::string_view text) {
  try {
    Trace trace = parse_trace("input", text);
    return validate(trace) <= most_steps ? std::optional(std::move(trace)) : std::nullopt;
  } catch (const InputError &) {
    return std::nullopt;
  }
}

std::size_t write_input(const Trace &trace, std::span<std::uint8_t> out) {
  const std::string text = trace_text(trace);
  return text.size() > out.size() ? 0 : text.copy(reinterpret_cast<char *>(out.data()), out.size());
}

void check_or_abort(std::string_view port, const Trace &trace, std::size_t rounds) {
  static auto &ports = *new std::map<std::string, OpenPort>; // Threads may outlast static objects.
  OpenPort &open = ports.try_emplace(std::string(port), std::string(port)).first->second;
  if (!trace.needs().without(open.scope.capabilities).empty()) {
    return;
  }
  running = &trace;
  const Verdict verdict = open.rig.check(trace, open.scope, rounds);
  if (verdict.kind == Verdict::Kind::broken_rule) {
    const Trial trial = conclude(trace, *open.transcript, {}, open.scope);
    fmt::print(stderr, "port {}:\n{}", port, explanation_text(explain(trial)));
    print_running_trace();
    std::abort();
  }
  running = nullptr;
}

} // namespace assoc::kit

// The sanitizers call this to print the last line of a report.
extern "C" void
__sanitizer_report_error_summary(const char *summary) { // NOLINT(*-reserved-identifier, *-naming)
  fmt::print(stderr, "{}\n", summary);
  assoc::print_running_trace();
}
