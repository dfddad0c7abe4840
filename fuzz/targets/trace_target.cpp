#include "trace_target.hpp"

#include "explain.hpp"
#include "families.hpp"
#include "generate.hpp"
#include "mutate.hpp"
#include "parse.hpp"
#include "print.hpp"
#include "printable.hpp"
#include "validate.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <utility>

namespace assoc::kit {
namespace {

// Short of the limit on nested hooks, at which a port in this process could not be stopped.
constexpr std::size_t most_steps = limits::hook_depth - limits::block_depth;

const Trace *running = nullptr;

void print_running_trace() {
  if (const Trace *trace = std::exchange(running, nullptr)) {
    fmt::print(stderr, "# The trace that was running:\n{}", printable(trace_text(*trace)));
  }
}

} // namespace

std::optional<Trace> parse_input(std::string_view text) {
  try {
    Trace trace = parse_trace("input", text);
    return validate(trace) <= most_steps && !trace.has(Op::churn) ? std::optional(std::move(trace))
                                                                  : std::nullopt;
  } catch (const InputError &) {
    return std::nullopt;
  }
}

std::size_t write_input(const Trace &trace, std::span<std::uint8_t> out) {
  const std::string text = trace_text(trace);
  return text.size() > out.size() ? 0 : text.copy(reinterpret_cast<char *>(out.data()), out.size());
}

FuzzedPort::FuzzedPort(std::unique_ptr<Port> port, Level level, const KnownFailures &known)
    : runner_(std::move(port), **transcript_),
      scope_(known.scope_for(level, runner_.capabilities())), steering_(scope_) {
  steering_.avoid(known.findings);
}

void FuzzedPort::check(Trace trace, const RaceEffort &effort) {
  if (!scope_.capabilities.has_all(trace.needs())) {
    return;
  }
  steering_.apply(trace);
  running = &trace;
  const Verdict verdict = runner_.check(trace, scope_, effort);
  if (verdict.kind == Verdict::Kind::broken_rule && !steering_.has_strayed(trace, verdict)) {
    fmt::print(stderr, "{}",
               printable(explanation_text(explain(conclude(trace, transcript_, {}, scope_)))));
    print_running_trace();
    std::abort();
  }
  runner_.reset_port(); // Else the fuzzer would take what the port keeps for a leak.
  running = nullptr;
}

std::size_t FuzzedPort::mutate_input(std::span<std::uint8_t> room, std::size_t size,
                                     unsigned seed) {
  Random random(seed);
  std::optional<Trace> trace = parse_input(as_text(room.data(), size));
  if (trace && !random.one_in(8)) {
    mutate(*trace, random, scope_.capabilities);
  } else {
    trace = random.one_in(16) ? random_scale_trace(random, scope_.capabilities)
                              : generate(random.next(), scope_.capabilities);
  }
  // So that a crash file has none of the known failures in it.
  trace = parse_input(trace_text(*trace));
  if (trace && scope_.capabilities.has_all(trace->needs())) {
    steering_.apply(*trace);
  }
  const std::size_t written = trace ? write_input(*trace, room) : 0;
  return written == 0 ? size : written;
}

} // namespace assoc::kit

// The sanitizers call this to print the last line of a report.
extern "C" void
__sanitizer_report_error_summary(const char *summary) { // NOLINT(*-reserved-identifier, *-naming)
  fmt::print(stderr, "{}\n", summary);
  assoc::kit::print_running_trace();
}
