// Replays a transcript on the model.
//
// The model's one choice is which value of a batch to release next, and most releases are
// invisible. Yet no search is needed: release the values in the order in which the transcript frees
// them, and last those that it never frees. A value freed inside another's dealloc must have been
// released before that one, and is freed first. Any other release can wait without being seen,
// since a count that stays higher kills nothing. So if any order fits, this one does.
#include "judge.hpp"

#include "deaths.hpp"
#include "expectation.hpp"
#include "history.hpp"
#include "model.hpp"
#include "perform.hpp"
#include "situations.hpp"

#include <algorithm>

namespace assoc {
namespace {

using Kind = Event::Kind;

class Replay final : model::Program {
public:
  /// With `lenient`, any get may autorelease.
  Replay(const Trace &trace, const Transcript &transcript, const Scope &scope, bool lenient)
      : trace_(trace), transcript_(transcript), scope_(scope), events_(transcript.events()),
        deaths_(events_), drains_(lenient ? next_drains(events_) : std::vector<std::size_t>{}) {}

  Verdict run() {
    try {
      commands();
      if (position_ < events_.size() || transcript_.stopped() != Stop::none) {
        throw Divergence{};
      }
      if (const std::optional<Id> leaked = deaths_.leak()) {
        throw Divergence{Event{.kind = Kind::dying, .call = {.object = *leaked}}};
      }
      situations_.summarise(scope_, verdict_);
    } catch (const Divergence &divergence) {
      diverged(divergence.allowed);
    }
    return std::move(verdict_);
  }

private:
  struct Divergence {
    std::optional<Event> allowed{};
  };

  void diverged(const std::optional<Event> &allowed) {
    const bool ended = position_ == events_.size();
    const Rule excuse = situations_.summarise(scope_, verdict_);
    const bool too_deep = ended && transcript_.stopped() == Stop::too_deep;
    if (excuse != Rule::none && verdict_.kind == Verdict::Kind::wrong_expectation) {
      return; // It failed while the port still followed the model.
    }
    verdict_.position = position_;
    verdict_.allowed = allowed;
    verdict_.stop = ended ? transcript_.stopped() : Stop::none;
    if (too_deep) {
      verdict_.kind = Verdict::Kind::too_deep;
    } else if (excuse != Rule::none) {
      verdict_.kind = Verdict::Kind::excused;
      verdict_.rule = excuse;
    } else {
      verdict_.kind = Verdict::Kind::broken_rule;
      verdict_.rule = situations_.blame(ended ? nullptr : &events_[position_], allowed);
    }
  }

  /// The next event, which must be of this kind and about this object.
  const Event &take(Kind kind, const Call &call, std::int64_t number = 0) {
    if (position_ == events_.size() || events_[position_].kind != kind ||
        events_[position_].call.object != call.object) {
      throw Divergence{Event{.kind = kind, .call = call, .number = number}};
    }
    return events_[position_++];
  }

  /// Replays the driver's events, up to the port's next one.
  void commands() {
    while (position_ < events_.size()) {
      const Event &event = events_[position_];
      if (event.kind == Kind::call) {
        replay_call(event);
        continue;
      }
      if (event.kind < Kind::armed) {
        return;
      }
      if (event.kind == Kind::armed) {
        situations_.armed(event);
      } else if (event.kind != Kind::expected || event.number != unnamed_reply_) {
        judge_expectation(trace_, events_, position_, verdict_);
      }
      ++position_;
    }
  }

  void replay_call(const Event &event) {
    const Call &call = event.call;
    call_position_ = position_++;
    situations_.call(event);
    const Reply wanted = perform(model_, call);
    if (call.op == Op::list) {
      take_keys(model_.list(call.object));
    }
    const Reply seen = take(Kind::reply, call, wanted).number;
    if (seen != wanted && !is_as_good(call, seen, wanted)) {
      --position_;
      throw Divergence{Event{.kind = Kind::reply, .call = call, .number = wanted}};
    }
    unnamed_reply_ = seen != wanted ? std::optional(wanted) : std::nullopt;
    situations_.reply();
  }

  [[nodiscard]] bool is_as_good(const Call &call, Reply seen, Reply wanted) const {
    if (wanted == refused) {
      return seen == 0 && !scope_.capabilities.has(Capability::refusals);
    }
    // A dangling pointer may by now be another object's, or nobody's.
    return (call.op == Op::get || call.op == Op::create) && (seen > 0 || seen == unknown_object) &&
           model_.object(static_cast<Id>(wanted)).life == model::Life::freed;
  }

  void take_keys(const std::vector<model::Key> &sorted) {
    std::vector<bool> listed(sorted.size());
    for (std::size_t count = 0; count < sorted.size(); ++count, ++position_) {
      const bool is_key = position_ < events_.size() && events_[position_].kind == Kind::listed;
      const auto found =
          is_key ? std::ranges::lower_bound(sorted, events_[position_].call.key) : sorted.end();
      if (found == sorted.end() || *found != events_[position_].call.key ||
          listed[found - sorted.begin()]) {
        const auto missing = std::find(listed.begin(), listed.end(), false) - listed.begin();
        throw Divergence{Event{.kind = Kind::listed, .call = {.key = sorted[missing]}}};
      }
      listed[found - sorted.begin()] = true;
    }
  }

  void dying(Id id) override {
    situations_.dying(id);
    take(Kind::dying, {.object = id});
    commands();
  }

  void destruct(Id id) override {
    situations_.destruct(id);
    if (situations_.disarm(Callback::destruct, id)) {
      take(Kind::destruct, {.object = id});
      commands();
    }
    situations_.teardown(id);
  }

  void freed(Id id) override {
    take(Kind::freed, {.object = id});
    situations_.freed();
  }

  void run_hook(Callback callback, Id id) {
    take(static_cast<Kind>(callback), {.object = id});
    situations_.enter(callback);
    commands();
    situations_.leave();
  }

  void notice(Id owner) override {
    if (situations_.disarm(Callback::notice, owner)) {
      run_hook(Callback::notice, owner);
    }
  }

  Id copy(Id original) override {
    run_hook(Callback::copy, original);
    const auto copy = static_cast<Id>(take(Kind::copied, {.object = original}).number);
    situations_.copied(original, copy);
    return copy;
  }

  Id take_next(std::vector<Id> &batch, std::size_t first_new) override {
    const auto freed_later = [&](Id left, Id right) {
      return deaths_.freed_at(left) > deaths_.freed_at(right);
    };
    for (auto end = batch.begin() + static_cast<std::ptrdiff_t>(first_new); end != batch.end();) {
      std::push_heap(batch.begin(), ++end, freed_later);
    }
    std::ranges::pop_heap(batch, freed_later);
    // If the port kills another of the batch first, no order fits. Following the port for now puts
    // the blame on what it does next, which is the cause.
    if (position_ < events_.size() && events_[position_].kind == Kind::dying &&
        events_[position_].call.object != batch.back() &&
        model_.object(batch.back()).references == 1 &&
        model_.object(batch.back()).life == model::Life::alive) {
      if (const auto other = std::ranges::find(batch, events_[position_].call.object);
          other != batch.end()) {
        std::iter_swap(other, batch.end() - 1);
        std::make_heap(batch.begin(), batch.end() - 1, freed_later);
      }
    }
    situations_.batch_release(batch.back());
    return Program::take_next(batch, first_new);
  }

  // The extra reference is possible, and harmless, exactly if the value lasts until the pool
  // drains.
  bool autoreleases_anyway(Id value) override {
    return !drains_.empty() && scope_.capabilities.has(Capability::pools) &&
           deaths_.dying_at(value) >= drains_[call_position_];
  }

  const Trace &trace_;
  const Transcript &transcript_;
  const Scope &scope_;
  std::span<const Event> events_;
  Deaths deaths_;
  std::vector<std::size_t> drains_;
  model::Model model_{*this};
  Situations situations_{model_, deaths_.end()};
  Verdict verdict_;
  std::size_t position_ = 0;
  std::size_t call_position_ = 0;
  std::optional<Reply>
      unnamed_reply_; // The last call's right reply, if the port could not know it.
};

bool diverged(const Verdict &verdict) {
  return verdict.kind == Verdict::Kind::broken_rule || verdict.kind == Verdict::Kind::excused;
}

} // namespace

Verdict judge(const Trace &trace, const Transcript &transcript, const Scope &scope) {
  if (trace.has_threads()) {
    return judge_history(trace, transcript, scope);
  }
  Verdict strict = Replay(trace, transcript, scope, false).run();
  if (!diverged(strict) || !strict.exercised.has(Rule::GET_4)) {
    return strict;
  }
  Verdict lenient = Replay(trace, transcript, scope, true).run();
  if (diverged(lenient) && lenient.position <= strict.position) {
    return strict;
  }
  // The port autoreleases on a get that should lend.
  if (!scope.waived.has(Rule::GET_4)) {
    strict.rule = strict.kind == Verdict::Kind::broken_rule ? Rule::GET_4 : strict.rule;
    return strict;
  }
  if (lenient.kind == Verdict::Kind::wrong_expectation && lenient.position >= strict.position) {
    lenient.kind = Verdict::Kind::excused;
    lenient.rule = Rule::GET_4;
  }
  return lenient;
}

} // namespace assoc
