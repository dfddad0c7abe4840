#pragma once

#include "cast.hpp"
#include "crew.hpp"
#include "port.hpp"
#include "trace.hpp"
#include "transcript.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

namespace assoc {

/// Runs traces on a port and records what happens. It judges nothing, and knows no model.
class Driver final : private Listener {
public:
  explicit Driver(Port &port);

  /// The port must have the capabilities that the trace needs.
  void run(const Trace &trace, Transcript &transcript);

  /// Counts up with each event, for a watchdog in another process.
  std::atomic<std::uint64_t> *pulse = nullptr;
  /// Called when a run cannot go on. Exceptions cannot cross a port's frames, so this is the only
  /// way out of one that never returns. If it returns, the rest of the run is ignored.
  std::function<void()> on_stop;

private:
  struct Hook {
    std::uint32_t command;
    std::uint32_t next;
    std::uint64_t round;
  };
  /// Indices into hooks_, where 0 is none.
  struct HookList {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
  };

  Id report(Callback callback, std::uint64_t subject) override;
  bool note_life(Callback callback, std::uint64_t subject);

  void run_block(std::size_t index, std::uint64_t round);
  void run_call(const Command &command, std::uint64_t round);
  void run_expect(const Command &command);
  void arm(std::size_t index, std::uint64_t round);
  void run_hooks(Callback callback, Id id);
  HookList &hooks_of(Callback callback, Id id);
  void make_call(const Call &call);
  void pin(Op op, const Call &call);
  void dispose(Id id);
  void push_pool();
  void pop_pools_to(std::size_t depth);

  std::size_t run_threads(std::size_t index);
  void plan_thread(std::size_t opener, std::size_t thread, const std::vector<std::uint32_t> &lost);

  void wind_down();
  void release_held();
  void clear_survivors();

  void record(Event::Kind kind, const Call &call = {}, std::int64_t number = 0);
  void record(const Event &event);
  void stop(Stop reason, std::string_view detail);
  [[nodiscard]] bool running() const { return transcript_->stopped() == Stop::none; }

  Port &port_;
  bool has_pools_;
  bool can_reclass_;
  Crew crew_;
  Cast cast_;
  const Trace *trace_ = nullptr;
  Transcript *transcript_ = nullptr;
  std::vector<Hook> hooks_;
  std::vector<std::array<HookList, hook_words.size()>> armed_; // By id.
  std::vector<bool> reached_;                                  // By command.
  std::vector<Call> system_sets_;
  std::uint32_t command_ = Event::no_command;
  std::size_t depth_ = 0;
  std::size_t pools_ = 0;
  std::size_t outer_pools_ = 0; // Those that the running hook may not pop.
  std::size_t hooks_run_ = 0;
  std::size_t callbacks_in_a_row_ = 0;
  bool hooks_muted_ = false;
};

} // namespace assoc
