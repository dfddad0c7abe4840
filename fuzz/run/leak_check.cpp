// Whether a port keeps memory for objects that have gone. A port may keep what it likes until a
// reset, and may keep the room that its tables have grown to. So memory is measured only after a
// reset, and only growth that goes on in step with the work counts.
#include "in_process.hpp"

#include "process_info.hpp"
#include "sanitizers.hpp"

#include <algorithm>
#include <numeric>

#include <unistd.h>

namespace assoc::kit {
namespace {

using Bytes = std::int64_t;

/// No record is smaller. Slower growth is that of tables which are still finding their size.
constexpr Bytes least_leak = 24;
/// A port's own lists may grow by a pointer or two for each object.
constexpr Bytes bookkeeping = 16;
/// What an allocator may keep in a thread's cache, where it counts as being in use.
constexpr Bytes cached_bytes = 48'000;
/// The pages that a pass may add only because the heap has holes.
constexpr Bytes fragmented_bytes = 32'000;
/// A heap can be measured exactly. Pages cannot, and a collector may let garbage lie for a while.
constexpr int heap_passes = 3;
constexpr int page_passes = 16;

Trace many_objects(std::size_t count) {
  Trace trace;
  trace.names.emplace_back();
  trace.commands = {{.op = Op::repeat, .rounds = static_cast<std::uint32_t>(count)},
                    {.op = Op::make, .object = 1},
                    {.op = Op::end}};
  return trace;
}

} // namespace

class InProcessRunner::LeakCheck {
public:
  LeakCheck(InProcessRunner &runner, const Trace &trace)
      : runner_(runner), trace_(trace),
        is_library_(runner.capabilities().has(Capability::library)) {
    for (const Command &command : trace.commands) {
      rounds_ += command.op == Op::churn ? command.rounds : 0;
    }
  }

  /// Leaves the last pass in the transcript, followed by what was measured.
  void run() {
    const Usage small = pass(trace_, 16);
    const bool can_measure = small.heap || small.pages;
    const Bytes leak =
        can_measure ? std::max(leak_for_each_address(small), leak_for_each_round()) : 0;
    if (!can_measure) {
      pass(trace_, 1);
    } else if (runner_.transcript_.is_running()) {
      // The earlier passes were the quickest that the port ever is.
      if (const double slowdown = last_time_ / (16 * small.time); leak == 0 && slowdown > 4) {
        runner_.transcript_.add({.kind = Event::Kind::slowed, .number = std::int64_t(slowdown)});
      }
      runner_.transcript_.add({.kind = Event::Kind::measured, .number = leak});
    }
  }

private:
  struct Usage {
    std::optional<Bytes> heap;
    std::optional<Bytes> pages;
    std::size_t objects;
    Seconds time;
  };

  Usage pass(const Trace &trace, std::uint32_t divisor) {
    if (has_stopped_) {
      return {};
    }
    const std::vector<pid_t> port = is_library_ ? std::vector{getpid()} : descendants_of(getpid());
    const auto time = [&] {
      return std::transform_reduce(port.begin(), port.end(), Seconds{}, std::plus{},
                                   processor_time_of);
    };
    runner_.renew_driver(divisor);
    const Seconds start = time();
    runner_.driver().run(trace, runner_.transcript_);
    Usage usage{.objects = runner_.driver().objects_made(), .time = time() - start};
    last_time_ = usage.time;
    has_stopped_ = runner_.transcript_.stopped() != Stop::none;
    runner_.renew_driver(); // Its own tables must not count.
    if (!has_stopped_) {
      runner_.reset_port();
      // A collector with threads of its own fills a large young space before it frees anything.
      const bool is_plain =
          is_library_
              ? !runner_.port_has_threads_
              : std::ranges::all_of(port, [](pid_t each) { return thread_count(each) == 1; });
      usage.heap = is_library_ ? heap_in_use() : std::nullopt;
      usage.pages = is_plain && !is_sanitized() ? resident_memory(port) : std::nullopt;
    }
    return usage;
  }

  /// A record that is left behind may be used again by the next object at its address, so that
  /// only new addresses leak. A first pass with no associations gives the port's tables their room.
  Bytes leak_for_each_address(const Usage &small) {
    if (!small.heap || rounds_ * least_leak < 2 * cached_bytes) {
      return 0;
    }
    const Usage none = pass(many_objects(small.objects * 17), 1);
    const Usage half = pass(trace_, 2);
    whole_ = pass(trace_, 1);
    if (has_stopped_) {
      return 0;
    }
    const Bytes slope = 2 * std::min(*half.heap - *none.heap, *whole_->heap - *half.heap) / rounds_;
    const Bytes objects_in_a_round = Bytes(whole_->objects) / rounds_;
    const Bytes least = std::max(least_leak, bookkeeping * objects_in_a_round);
    return slope >= least ? slope : 0;
  }

  Bytes leak_for_each_round() {
    Usage before = whole_ ? *whole_ : pass(trace_, 1);
    Bytes heap_leak = before.heap ? INT64_MAX : 0;
    Bytes page_leak = before.pages ? INT64_MAX : 0;
    const Bytes least_page_leak = std::max(least_leak, fragmented_bytes / rounds_);
    for (int passes = 1; (heap_leak >= least_leak || page_leak >= least_page_leak) && !has_stopped_;
         ++passes) {
      const Usage after = pass(trace_, 1);
      heap_leak = std::min(heap_leak, (after.heap.value_or(0) - before.heap.value_or(0)) / rounds_);
      page_leak =
          std::min(page_leak, (after.pages.value_or(0) - before.pages.value_or(0)) / rounds_);
      if (passes >= heap_passes && heap_leak >= least_leak &&
          passes * heap_leak * rounds_ >= 2 * cached_bytes) {
        return heap_leak;
      }
      if (passes == page_passes && page_leak >= least_page_leak) {
        return page_leak;
      }
      before = after;
    }
    return 0;
  }

  InProcessRunner &runner_;
  const Trace &trace_;
  bool is_library_;
  bool has_stopped_ = false;
  Bytes rounds_ = 0;
  Seconds last_time_{};
  std::optional<Usage> whole_;
};

void InProcessRunner::measure_churn(const Trace &trace) { LeakCheck(*this, trace).run(); }

} // namespace assoc::kit
