// A racing call is not one step. Its effect on an entry, slot or pool is, and so is each release
// that follows from it. The search takes the events in order, and makes a step only when the next
// event cannot be taken without one; then it tries each thread's next step in turn.
//
// A release that kills nothing is invisible, so it is made as late as it can be: when its call or
// dealloc ends, or just before another thread's release kills the object. A count that stays higher
// until then rules nothing out, so this loses no order.
#include "race.hpp"

#include "perform.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

namespace assoc::kit {
namespace {

using Kind = Event::Kind;

/// A call or a dealloc that a thread has under way.
struct Frame {
  std::size_t position;
  bool has_taken_effect = false;
  bool owes_notice = false;
  Id killed = nil;        // Its count has reached zero, and its dealloc has yet to be seen.
  std::vector<Id> owed{}; // Releases not yet made.
};

struct State {
  model::Model model;
  std::size_t position;
  std::array<std::vector<Frame>, limits::threads + 1> frames{}; // By thread.

  [[nodiscard]] std::uint64_t hash() const {
    std::uint64_t hash = position;
    const auto add = [&](auto... words) { ((hash = mix(hash, std::uint64_t(words))), ...); };
    for (const model::Object &object : model.objects()) {
      add(object.references, object.life, object.entries.size());
      for (const auto &[key, entry] : object.entries) {
        add(key, entry.value, entry.holds, entry.atomic, entry.system);
      }
    }
    for (const auto &[slot, target] : model.weak_slots()) {
      add(slot, target);
    }
    for (const auto &[thread, pools] : model.pools()) {
      for (const std::vector<Id> &pool : pools) {
        add(thread, pool.size());
        std::ranges::for_each(pool, add);
      }
    }
    for (const std::vector<Frame> &stack : frames) {
      for (const Frame &frame : stack) {
        add(frame.position, frame.has_taken_effect, frame.owes_notice, frame.killed);
        std::ranges::for_each(frame.owed, add);
      }
    }
    return hash;
  }
};

class Search final : model::Program {
public:
  Search(const Race &race, const std::function<void(const RuleUse &)> &note,
         const std::function<bool(model::Model)> &accept)
      : race_(race), events_(race.run.events), note_(note), accept_(accept) {}

  Race::Result from(State state) {
    state.model.serve(*this);
    result_.found = extend(std::move(state));
    result_.out_of_budget = !result_.found && work_ > budget;
    return result_;
  }

private:
  static constexpr std::size_t budget = 20'000'000; // Objects copied.

  bool extend(State state) {
    for (;;) {
      while (state.position < race_.end() && take_event(state)) {
        ++state.position;
      }
      if (state.position == race_.end()) {
        return visited_.insert(state.hash()).second && accept_(finish(std::move(state.model)));
      }
      result_.stuck_at = std::max(result_.stuck_at, state.position);
      std::vector<unsigned> ready = threads_with_a_step(state);
      if (ready.empty() || work_ > budget ||
          (ready.size() > 1 && !visited_.insert(state.hash()).second)) {
        return false;
      }
      for (const unsigned thread : std::span(ready).first(ready.size() - 1)) {
        work_ += state.model.objects().size() + 8;
        if (State next = state; take_step(next, thread) && extend(std::move(next))) {
          return true;
        }
      }
      if (!take_step(state, ready.back())) {
        return false;
      }
    }
  }

  /// The one whose event is next comes first, since it mostly needs no other to go before it.
  [[nodiscard]] std::vector<unsigned> threads_with_a_step(const State &state) const {
    std::vector<unsigned> ready;
    for (unsigned thread = 1; thread < state.frames.size(); ++thread) {
      if (state.frames[thread].empty()) {
        continue;
      }
      const Frame &frame = state.frames[thread].back();
      if (frame.has_taken_effect ? frame.killed == nil && next_victim(state, thread) != nil
                                 : state.position > race_.facts(frame.position).earliest) {
        ready.insert(thread == events_[state.position].thread ? ready.begin() : ready.end(),
                     thread);
      }
    }
    return ready;
  }

  [[nodiscard]] Id next_victim(const State &state, unsigned thread) const {
    const std::size_t next = race_.next_of(thread, state.position);
    return next < race_.end() && events_[next].kind == Kind::dying ? events_[next].call.object
                                                                   : nil;
  }

  void act_as(State &state, unsigned thread) {
    state.model.run_as(thread);
    model_ = &state.model;
    frame_ = &state.frames[thread].back();
  }

  bool take_step(State &state, unsigned thread) {
    act_as(state, thread);
    return frame_->has_taken_effect ? kill(state, next_victim(state, thread)) : take_effect();
  }

  bool take_effect() {
    const Call &call = events_[frame_->position].call;
    const Race::CallFacts &facts = race_.facts(frame_->position);
    frame_->has_taken_effect = true;
    has_copied_ = false;
    std::vector<model::Key> listed;
    const Reply wanted = perform(*model_, call, listed);
    // Get-or-create may make its copy, and then find that another thread has won.
    const bool copies_fit =
        has_copied_ == facts.copy.has_value() || (call.op == Op::create && facts.copy.has_value());
    return !facts.reply || (copies_fit && listed == facts.listed &&
                            reply_fits(*model_, call, *facts.reply, wanted,
                                       race_.run.scope.capabilities.has(Capability::refusals)));
  }

  bool kill(State &state, Id victim) {
    if (std::ranges::count(frame_->owed, victim) == 0) {
      return false;
    }
    bool died = false;
    for (std::vector<Frame> &stack : state.frames) {
      for (Frame &frame : stack) {
        for (std::size_t left = std::erase(frame.owed, victim); left > 0; --left) {
          died = model_->drop_reference(victim);
        }
      }
    }
    frame_->killed = victim;
    return died;
  }

  /// Makes the frame's releases and ends it, unless one of them would kill.
  bool end_frame(std::vector<Frame> &stack) {
    const auto would_kill = [&](Id id) {
      return model_->object(id).references <= std::size_t(std::ranges::count(frame_->owed, id));
    };
    if (!frame_->has_taken_effect || std::ranges::any_of(frame_->owed, would_kill)) {
      return false;
    }
    std::ranges::for_each(frame_->owed, [&](Id id) { model_->drop_reference(id); });
    stack.pop_back();
    return true;
  }

  /// Changes nothing if it gives false.
  bool take_event(State &state) {
    const Event &event = events_[state.position];
    std::vector<Frame> &stack = state.frames[event.thread];
    if (event.kind == Kind::call) {
      stack.push_back({state.position});
    }
    if (event.kind == Kind::blank || stack.empty()) {
      return !event.is_from_port();
    }
    act_as(state, event.thread);
    const Event &opener = events_[frame_->position];
    const Id id = event.call.object;
    switch (event.kind) {
    case Kind::dying:
      if (frame_->killed != id) {
        return false;
      }
      frame_->killed = nil;
      stack.push_back({.position = state.position, .has_taken_effect = true});
      act_as(state, event.thread);
      model_->release_entries(id);
      return true;
    case Kind::freed:
      return opener.kind == Kind::dying && opener.call.object == id && end_frame(stack) &&
             (model_->free(id), true);
    case Kind::reply:
      return opener.kind == Kind::call &&
             !(frame_->owes_notice && model_->object(id).must_be_noticed()) && end_frame(stack);
    case Kind::notice:
      return opener.call.object == id && std::exchange(frame_->owes_notice, false);
    case Kind::copy:
      return opener.call.value == id && race_.facts(frame_->position).earliest >= state.position;
    case Kind::waits:
      follows(model::rule_against_locks(static_cast<model::UserCode>(event.number)), nil, nil);
      return true;
    default:
      return true;
    }
  }

  /// A hook is used up if it ran, however often.
  [[nodiscard]] model::Model finish(model::Model model) const {
    model.run_as(0);
    for (std::size_t position = race_.end(); events_[--position].kind != Kind::race;) {
      if (events_[position].kind == Kind::notice) {
        model.await_notice(events_[position].call.object, false);
      }
    }
    return model;
  }

  void follows(Rule rule, Id owner, Id value) override {
    note_({rule, owner, value, events_[frame_->position].command});
  }
  void notice(Id owner) override { frame_->owes_notice = model_->object(owner).awaits_notice; }
  void release_later(Id object) override {
    if (model_->object(object).is_instance()) {
      frame_->owed.push_back(object);
    }
  }
  Id copy(Id original) override {
    has_copied_ = true;
    return race_.facts(frame_->position).copy.value_or(original);
  }
  bool autoreleases_anyway(Id value) override {
    return race_.run.any_get_may_autorelease &&
           race_.deaths.dying_at(value) > race_.facts(frame_->position).pool_popped;
  }
  Id heir_of(Id /*freed*/) override {
    return heir_shown_by(events_[frame_->position].call,
                         race_.facts(frame_->position).reply.value_or(mismatch));
  }

  const Race &race_;
  std::span<const Event> events_;
  const std::function<void(const RuleUse &)> &note_;
  const std::function<bool(model::Model)> &accept_;
  std::unordered_set<std::uint64_t> visited_;
  std::size_t work_ = 0;
  Race::Result result_;
  // The step that the model is making.
  model::Model *model_ = nullptr;
  Frame *frame_ = nullptr;
  bool has_copied_ = false;
};

} // namespace

Race::Result Race::search(const model::Model &model,
                          const std::function<void(const RuleUse &)> &note,
                          const std::function<bool(model::Model)> &accept) const {
  return Search(*this, note, accept).from({model, start_ + 1});
}

} // namespace assoc::kit
