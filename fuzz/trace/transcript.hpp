// What happened when a trace ran on a port.
#pragma once

#include "call.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace assoc {

/// Why a run ended early.
enum class Stop : std::uint8_t { none, crash, hang, exit, garbage, flood, impossible, too_deep };
inline constexpr std::array<std::string_view, 8> stop_names{
    "", "crash", "hang", "exit", "garbage", "flood", "impossible", "too-deep"};

/// The commands of a hook follow its callback, so nesting needs no events of its own.
struct Event {
  enum class Kind : std::uint8_t {
    // The first six are the Callbacks, on call.object. A listed key is in call.key.
    dying,
    destruct,
    copy,
    notice,
    freed,
    listed,
    call,
    reply,     // number: the Reply
    copied,    // number: what the driver answered to a copy of call.object
    armed,     // number: the Callback on call.object that now has a hook
    expected,  // number: the Reply that the trace expects of the call just ended
    observed,  // number: the Life of the object that an expect command names
    skipped,   // number: the Skip
    unreached, // An expectation in a hook that never ran.
    race,      // Threads start.
  };

  /// For the calls with which the driver begins and ends a trace.
  static constexpr std::uint32_t no_command = UINT32_MAX;

  Kind kind = Kind::call;
  std::uint8_t thread = 0;            // From 1 inside a thread block.
  std::uint32_t command = no_command; // The innermost command under way.
  Call call{};
  std::int64_t number = 0;
};

enum class Skip : std::uint8_t { absent, not_held, no_pool, undefined };
inline constexpr std::array<std::string_view, 4> skip_reasons{
    "an object is freed or not yet made", "the trace holds no reference to release",
    "there is no pool to pop", "its behaviour would be undefined"};

/// Plain data over memory that the caller supplies, so that it can outlive a process that crashes.
class Transcript {
public:
  explicit Transcript(std::span<Event> storage) : storage_(storage) {}

  /// Enough for any port that keeps the protocol, short of lists of very many keys.
  static constexpr std::size_t capacity_for(std::size_t steps) { return (64 * steps) + (1 << 20); }

  void clear() {
    size_ = 0;
    finished_ = false;
    stop_ = Stop::none;
    detail_[0] = '\0';
  }

  /// False if there was no room.
  bool add(const Event &event) {
    if (size_ == storage_.size()) {
      return false;
    }
    storage_[size_++] = event;
    return true;
  }

  void finish() { finished_ = true; }

  /// The first reason stands. Silence after the run has finished is not the port's.
  void stop(Stop reason, std::string_view detail) {
    if (stop_ == Stop::none && (!finished_ || reason != Stop::hang)) {
      stop_ = reason;
      detail_[detail.copy(detail_.data(), detail_.size() - 1)] = '\0';
    }
  }

  [[nodiscard]] std::span<const Event> events() const { return storage_.first(size_); }
  [[nodiscard]] Stop stopped() const { return stop_; }
  [[nodiscard]] std::string_view detail() const { return detail_.data(); }

private:
  std::span<Event> storage_;
  std::size_t size_ = 0;
  bool finished_ = false;
  Stop stop_ = Stop::none;
  std::array<char, 400> detail_{};
};

/// Equal for transcripts of one trace that have the same events in the same order.
std::uint64_t fingerprint(const Transcript &transcript);

} // namespace assoc
