// What the targets whose input is a trace share. Inputs are text, so a crash file can be replayed
// with `assoc replay` as it is.
#pragma once

#include "in_process.hpp"
#include "known_failures.hpp"
#include "steer.hpp"
#include "trace.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace assoc::kit {

inline std::string_view as_text(const std::uint8_t *data, std::size_t size) {
  return {reinterpret_cast<const char *>(data), size};
}

/// Nothing if the text is no trace, or would run too long.
std::optional<Trace> parse_input(std::string_view text);

/// Gives the size written, or 0 if the trace does not fit.
std::size_t write_input(const Trace &trace, std::span<std::uint8_t> out);

/// A port in the fuzzer's own process. Never destroy one, since its threads may outlast it.
class FuzzedPort {
public:
  explicit FuzzedPort(std::unique_ptr<Port> port, Level level = Level::safe,
                      const KnownFailures &known = {});

  /// Runs all that is not known to fail, and aborts with a report if that breaks a rule. A
  /// sanitizer's report prints the trace too.
  void check(Trace trace, const RaceEffort &effort = {});
  /// As libFuzzer's custom mutator, for traces with no threads. Gives the new size.
  std::size_t mutate_input(std::span<std::uint8_t> room, std::size_t size, unsigned seed);

private:
  std::shared_ptr<const SharedTranscript> transcript_ = std::make_shared<SharedTranscript>(1 << 20);
  InProcessRunner runner_;
  Scope scope_;
  Steering steering_;
};

} // namespace assoc::kit
