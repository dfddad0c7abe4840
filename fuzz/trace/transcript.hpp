// What happened when a trace ran on a port.
#pragma once

#include "trace.hpp"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace assoc::kit {

/// Why a run ended early.
enum class Stop : std::uint8_t {
  none,
  crash,
  hang,
  exit,
  garbage,
  flood,
  impossible,
  past_limit, // The trace is at fault, and not the port.
  out_of_room // The transcript was too small, and says what would do.
};
inline constexpr Vocabulary<Stop, 6> stop_words{{{{Stop::crash, "crash"},
                                                  {Stop::hang, "hang"},
                                                  {Stop::exit, "exit"},
                                                  {Stop::garbage, "garbage"},
                                                  {Stop::flood, "flood"},
                                                  {Stop::impossible, "impossible"}}}};

/// The commands of a hook follow its callback, so nesting needs no events of its own.
struct Event {
  enum class Kind : std::uint8_t {
    blank, // A racing thread had not finished writing it when the run ended.
    call,
    reply,     // number: the Reply
    dying,     // This and the next four are callbacks on call.object.
    destruct,  //
    copy,      //
    notice,    //
    freed,     //
    listed,    // The key is call.key.
    copied,    // number: what the driver answered to a copy of call.object
    armed,     // number: the Callback on call.object that now has a hook
    expected,  // number: the Reply that the trace expects of the call just ended
    observed,  // number: the Life of the object that an expect command names
    skipped,   // number: the Skip
    unreached, // An expectation in a hook that never ran.
    race,      // Threads start.
    preempted, // number: the address of the instruction before which the thread stopped, or 0
    waits,     // number: the model::UserCode in which the thread waits for the others
    measured,  // number: the bytes that each round of churn leaks
    slowed,    // number: how many times slower the last rounds of churn were than the first
  };

  /// For the calls with which the driver begins and ends a trace.
  static constexpr std::uint32_t no_command = UINT32_MAX;

  Kind kind = Kind::blank;
  std::uint8_t thread = 0;            // From 1 inside a thread block.
  std::uint32_t command = no_command; // The innermost command under way.
  Call call{};
  std::int64_t number = 0;

  [[nodiscard]] bool is_call(Op op) const { return kind == Kind::call && call.op == op; }
  [[nodiscard]] bool is_callback() const {
    return kind == Kind::dying || kind == Kind::destruct || kind == Kind::copy ||
           kind == Kind::notice || kind == Kind::freed || kind == Kind::listed;
  }
  /// Whether it is the port's doing, or ends a callback.
  [[nodiscard]] bool is_from_port() const {
    return kind == Kind::reply || kind == Kind::copied || is_callback();
  }
};

Event::Kind kind_of(Callback callback);

enum class Skip : std::uint8_t { absent, not_held, no_pool, undefined, in_race, no_race };
inline constexpr Vocabulary<Skip, 6> skip_reasons{
    {{{Skip::absent, "an object is freed or not yet made"},
      {Skip::not_held, "the trace holds no reference to release"},
      {Skip::no_pool, "there is no pool to pop"},
      {Skip::undefined, "its behaviour would be undefined"},
      {Skip::in_race, "a hook that runs in a race can only wait"},
      {Skip::no_race, "there is no other thread to wait for"}}}};

/// Plain data over memory that the caller supplies, so that it can outlive a process that crashes.
class Transcript {
public:
  explicit Transcript(std::span<Event> storage) : storage_(storage) {}

  void clear();

  /// Past the end of the storage, events are only counted.
  void add(const Event &event) {
    const std::size_t index = count();
    if (index < storage_.size()) {
      storage_[index] = event;
    }
    count_.store(index + 1, std::memory_order_relaxed);
  }
  /// Must come before any `add_racing`.
  void begin_race();
  /// For several threads at once. The order of events is the order of these calls.
  void add_racing(Event event);
  void truncate(std::size_t size) { count_.store(size, std::memory_order_relaxed); }

  /// The first reason stands, unless it is for lack of room, which outranks all.
  void stop(Stop reason, std::string_view detail);

  /// All that were added, whether or not they fitted.
  [[nodiscard]] std::size_t count() const { return count_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::span<const Event> events() const {
    return storage_.first(std::min(count(), storage_.size()));
  }
  [[nodiscard]] bool is_running() const { return stop_ == Stop::none; }
  [[nodiscard]] Stop stopped() const {
    return count() > storage_.size() && stop_ != Stop::past_limit ? Stop::out_of_room : stop_;
  }
  [[nodiscard]] std::string_view detail() const { return detail_.data(); }

  /// The one that this run's race was given, if it was given one.
  Schedule schedule;

private:
  std::span<Event> storage_;
  std::atomic<std::size_t> count_{0};
  std::size_t written_ = 0; // From here on the storage is blank.
  Stop stop_ = Stop::none;
  std::array<char, 400> detail_{};
};

/// Equal for transcripts of one trace that have the same events in the same order.
std::uint64_t fingerprint(std::span<const Event> events);

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0x9fb21c651e98df25;
  return (hash ^ (hash >> 29)) + 1;
}

} // namespace assoc::kit
