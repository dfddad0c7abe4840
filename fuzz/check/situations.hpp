#pragma once

#include "model.hpp"
#include "rule.hpp"
#include "transcript.hpp"
#include "verdict.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace assoc {

/// Follows a replay, and notes each time that it calls on a rule. The notes say which rules a trace
/// exercises, which of its commands stray outside the scope, and which rule a fault breaks.
class Situations {
public:
  Situations(const model::Model &model, Id objects);

  // Each is told before the model acts.
  void call(const Event &event);
  void reply();
  void armed(const Event &event);
  void dying(Id id);
  void destruct(Id id);
  void teardown(Id id);
  void freed();
  void batch_release(Id value);
  void enter(Callback callback);
  void leave();
  void copied(Id original, Id copy);

  /// Whether a hook waits for this callback, which it then no longer does.
  bool disarm(Callback callback, Id id);

  /// Fills in what was exercised and what strayed. Gives the first waived rule met, if any.
  Rule summarise(const Scope &scope, Verdict &verdict) const;
  /// The rule that best explains `seen`, or the run's early end, where the model has `allowed`.
  [[nodiscard]] Rule blame(const Event *seen, const std::optional<Event> &allowed) const;

private:
  enum class Phase : std::uint8_t { alive, body, destructor, teardown };

  struct Note {
    Rule rule;
    Id owner;
    Id value;
    std::uint32_t command;
  };
  struct Facts {
    Phase phase = Phase::alive;
    Op made_by = Op::make;
    std::uint32_t made_at = Event::no_command;
    Id parent = nil; // Its class or superclass, or the class of a metaclass.
    Id donor = nil;  // The earlier object at its address.
    // Calls on this owner that are under way, and not inside copy or the notice.
    std::uint32_t sets = 0;
    std::uint32_t removes = 0;
    std::optional<std::uint32_t> destruct_hook;
    std::optional<std::uint32_t> notice_hook;
  };
  /// A call under way or, with Op::end, a dealloc.
  struct Frame {
    Call call;
    std::uint32_t command;
    std::optional<Callback> inside;
  };

  void note(Rule rule, Id owner, Id value = nil);
  void note_owner(const Call &call);
  void note_reentry(const Call &call);
  void note_store(const Call &call);
  void note_get(const Call &call);
  void note_other(const Call &call);
  void count(const Call &call, int change);
  [[nodiscard]] std::vector<bool> suspects(const Event *seen,
                                           const std::optional<Event> &allowed) const;

  const model::Model &model_;
  std::vector<Facts> facts_;
  std::vector<Frame> frames_;
  std::vector<Note> notes_;
};

} // namespace assoc
