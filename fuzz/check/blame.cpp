// Which rule a fault breaks. A mismatch shows only that something went wrong, so this is a best
// guess: the rarest situation that involves the objects at fault. Shrinking makes it reliable,
// because it leaves only the situations that the fault needs.
#include "situations.hpp"

#include <set>
#include <tuple>

namespace assoc {
namespace {

enum class Symptom : std::uint8_t { reply, lifetime, stop };

/// From 0, for a rule that cannot explain the symptom, through the everyday ones, to the rare.
int rarity(Rule rule, Symptom symptom) {
  using enum Rule;
  switch (rule) {
  case OBJECT_1:
  case GET_4:
    return 0;
  case GET_1:
  case GET_2:
    return symptom == Symptom::lifetime ? 0 : 1;
  case SET_1:
  case SET_2:
  case SET_3:
  case SET_4:
  case SET_9:
  case REMOVE_1:
  case DEALLOC_1:
  case WEAK_1:
    return 1;
  case GET_3:
    return symptom == Symptom::lifetime ? 2 : 0;
  case OBJECT_3:
    return symptom == Symptom::stop ? 2 : 0;
  default:
    return 3 + static_cast<int>(info(rule).level);
  }
}

} // namespace

std::vector<bool> Situations::suspects(const Event *seen,
                                       const std::optional<Event> &allowed) const {
  std::vector<bool> suspected(facts_.size());
  std::vector<Id> pending;
  for (const Frame &frame : frames_) {
    pending.insert(pending.end(), {frame.call.object, frame.call.value});
  }
  for (const Event *event : {seen, allowed ? &*allowed : nullptr}) {
    if (event != nullptr) {
      const bool names_object = event->kind == Event::Kind::reply && event->number > 0 &&
                                event->number < static_cast<Reply>(facts_.size());
      pending.insert(pending.end(), {event->call.object, names_object ? Id(event->number) : nil});
    }
  }
  const std::set<Id> at_fault(pending.begin(), pending.end());
  for (const Note &note : notes_) {
    if (note.value != nil && at_fault.contains(note.value)) {
      pending.push_back(note.owner);
    }
  }
  while (!pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    if (id != nil && !suspected[id]) {
      suspected[id] = true;
      pending.insert(pending.end(), {facts_[id].parent, facts_[id].donor});
    }
  }
  return suspected;
}

Rule Situations::blame(const Event *seen, const std::optional<Event> &allowed) const {
  Symptom symptom = Symptom::stop;
  if (seen != nullptr) {
    const bool both_replies =
        seen->kind == Event::Kind::reply && allowed && allowed->kind == seen->kind;
    symptom = both_replies ? Symptom::reply : Symptom::lifetime;
  }
  const std::vector<bool> suspected = suspects(seen, allowed);
  Rule blamed = Rule::OBJECT_1;
  std::tuple best{false, false, 1};
  for (const Note &note : notes_) {
    const int rank = rarity(note.rule, symptom);
    const bool involved =
        suspected[note.owner] || suspected[note.value] ||
        (note.owner == nil && !frames_.empty() && note.command == frames_.back().command);
    // A crash may come long after the damage, and far from it.
    const bool rare = rank >= 3 && (involved || symptom == Symptom::stop);
    if (const std::tuple score{rare, involved, rank}; rank > 0 && score >= best) {
      best = score;
      blamed = note.rule;
    }
  }
  return blamed;
}

} // namespace assoc
