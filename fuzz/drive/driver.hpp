#pragma once

#include "object_table.hpp"
#include "port.hpp"
#include "race_runner.hpp"
#include "trace.hpp"
#include "transcript.hpp"

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

namespace assoc::kit {

struct DriverOptions {
  /// For a watchdog in another process.
  Heartbeat *heartbeat = nullptr;
  /// Called when a run cannot go on. Exceptions cannot cross a port's frames, so this is the only
  /// way out of one that never returns. If it returns, the rest of the run is ignored.
  std::function<void()> on_stop;
  /// Hears each event as it is recorded or, for a race, when that ends.
  std::function<void(const Event &)> on_event;
  std::uint32_t layout = 0;
  std::uint32_t churn_divisor = 1; // Runs this fraction of each churn's rounds.
};

/// Runs traces on a port and records what happens. It judges nothing.
class Driver final : private Listener {
public:
  explicit Driver(Port &port, DriverOptions options = {});

  /// The port must have the capabilities that the trace needs.
  void run(const Trace &trace, Transcript &transcript);

  RaceControl &race_control() { return races_.control; }
  /// Those of the last run.
  [[nodiscard]] std::size_t objects_made() const { return objects_.end() - 1; }

private:
  struct Hook {
    std::uint32_t command;
    std::uint32_t next;
    Round round;
  };
  /// Indices into hooks_, where 0 is none.
  struct HookList {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
  };

  // driver.cpp: commands.
  void begin();
  void run_block(std::size_t index, Round round);
  void run_churn(std::size_t index);
  void run_call(const Command &command, Round round);
  void run_expect(const Command &command, Round round);
  void ask_for_addresses(const Command &command, Round round);
  Reply make_call(const Call &call);
  void pin(Op op, const Call &call);
  void dispose(Id id);
  void push_pool();
  void pop_pools_to(std::size_t depth);
  void record(Event::Kind kind, const Call &call = {}, std::int64_t number = 0);
  void skip(Skip why) { record(Event::Kind::skipped, {}, int(why)); }
  void stop(Stop reason, std::string_view detail);
  [[nodiscard]] bool running() const { return transcript_->is_running(); }

  // callbacks.cpp: what the port reports, and the hooks that it sets off.
  Id report(Callback callback, std::uint64_t subject) override;
  bool is_well_formed(Callback callback, std::uint64_t subject);
  bool note_life(Event::Kind kind, Id id);
  [[nodiscard]] bool is_unobserved(Callback callback, Id id) const;
  void arm(std::size_t index, Round round);
  void run_hooks(Callback callback, Id id);
  [[nodiscard]] std::uint32_t first_hook(Callback callback, Id id) const;
  std::uint32_t take_hooks(Callback callback, Id id);

  // threads.cpp: races.
  std::size_t run_threads(std::size_t index);
  void plan_thread(std::size_t opener, std::size_t thread, const std::vector<std::uint32_t> &lost);
  [[nodiscard]] std::vector<Id> references_taken_by(std::size_t opener) const;
  Id report_in_race(Callback callback, std::uint64_t subject);
  void catch_up_with_race(std::size_t start);

  // wind_down.cpp: the end of a trace.
  void wind_down();
  void release_held(Id first);
  void clear_survivors();
  void dispose_of_classes();

  Port &port_;
  DriverOptions options_;
  Heartbeat unheard_;
  Capabilities capabilities_;
  RaceRunner races_;
  ObjectTable objects_;
  const Trace *trace_ = nullptr;
  Transcript *transcript_ = nullptr;
  std::vector<Hook> hooks_;
  std::vector<std::array<HookList, 4>> armed_; // By id, and then by Callback.
  std::vector<bool> reached_;                  // By command.
  std::vector<Call> system_sets_;
  std::uint32_t command_ = Event::no_command;
  std::uint32_t threads_run_ = 0;
  std::size_t race_start_ = 0;
  std::size_t hook_depth_ = 0;
  std::size_t dealloc_depth_ = 0;
  std::size_t pools_ = 0;
  std::size_t outer_pools_ = 0; // Those that the running hook may not pop.
  std::size_t hooks_run_ = 0;
  std::size_t stores_ = 0;
  std::size_t callbacks_in_a_row_ = 0;
  bool hooks_muted_ = false;
};

} // namespace assoc::kit
