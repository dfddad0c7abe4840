// With one thread, the model's main choice is which value of a batch to release next, and most
// releases are invisible. Yet no search is needed: release the values in the order in which the
// transcript frees them, and last those that it never frees. A value freed inside another's dealloc
// must have been released before that one, and is freed first. Any other release can wait without
// being seen, since a count that stays higher kills nothing. So if any order fits, this one does.
#include "replay.hpp"

#include "blame.hpp"
#include "deaths.hpp"
#include "expectation.hpp"
#include "perform.hpp"
#include "race.hpp"

#include <algorithm>

namespace assoc::kit {
namespace {

using Kind = Event::Kind;

class Replay final : model::Program {
public:
  explicit Replay(const Run &run)
      : run_(run), events_(run.events), deaths_(events_),
        drains_(run.any_get_may_autorelease ? next_drains(events_) : std::vector<std::size_t>{}),
        model_(*this, run.scope.capabilities.has(Capability::pools), deaths_.end()) {
    open_.reserve(16);
  }

  Verdict verdict() && {
    const std::optional<Departure> departure = follow_the_rest();
    verdict_.peaks = model_.peaks();
    verdict_.peaks[std::size_t(model::Quantity::calls)] = calls_;
    if (departure) {
      blame(run_, model_, deaths_, *departure, verdict_);
    }
    return std::move(verdict_);
  }

private:
  [[noreturn]] void depart(const std::optional<Event> &allowed = {}) const {
    throw Departure{position_, allowed, open_, last_race_};
  }

  [[nodiscard]] bool next_is(Kind kind) const {
    return position_ < events_.size() && events_[position_].kind == kind;
  }
  [[nodiscard]] bool next_is(Kind kind, Id object) const {
    return next_is(kind) && events_[position_].call.object == object;
  }

  /// The next event, which must be of this kind and about this object.
  const Event &take(Kind kind, const Call &call, std::int64_t number = 0) {
    if (!next_is(kind, call.object)) {
      depart(Event{.kind = kind, .call = call, .number = number});
    }
    return events_[position_++];
  }

  std::optional<Departure> follow_the_rest() {
    try {
      follow_driver();
      if (next_is(Kind::race)) {
        return follow_race();
      }
      if (position_ < events_.size() || run_.stop != Stop::none) {
        depart();
      }
      if (const std::optional<Id> leaked = deaths_.leak()) {
        depart(Event{.kind = Kind::dying, .call = {.object = *leaked}});
      }
    } catch (const Departure &departure) {
      return departure;
    }
    return std::nullopt;
  }

  /// A race may leave the model in several states, and what follows must fit one of them.
  std::optional<Departure> follow_race() {
    const std::size_t start = position_;
    const Race race(run_, deaths_, start);
    verdict_.overlapped = verdict_.overlapped || race.overlaps();
    std::optional<Departure> furthest;
    const auto note = [&](const RuleUse &use) { note_use(use); };
    const Race::Result result = race.search(model_, note, [&](model::Model ending) {
      model_ = std::move(ending);
      model_.serve(*this);
      position_ = race.end();
      last_race_ = start;
      open_.clear();
      const std::optional<Departure> departure = follow_the_rest();
      if (departure && (!furthest || departure->position > furthest->position)) {
        furthest = departure;
      }
      return !departure;
    });
    if (result.out_of_budget) {
      verdict_.kind = Verdict::Kind::inconclusive;
      verdict_.position = start;
    }
    if (result.found || result.out_of_budget) {
      return std::nullopt;
    }
    return furthest ? furthest : Departure{result.stuck_at, {}, {}, start};
  }

  /// Follows the driver's events, up to the port's next one or a race.
  void follow_driver() {
    while (position_ < events_.size() && !events_[position_].is_from_port() &&
           !next_is(Kind::race)) {
      const Event &event = events_[position_];
      if (event.kind == Kind::call) {
        follow_call(event.call);
        continue;
      }
      open_.push_back(position_);
      if (event.kind == Kind::armed && event.number == int(Callback::destruct)) {
        model_.await_destructor(event.call.object);
      } else if (event.kind == Kind::armed && event.number == int(Callback::notice)) {
        model_.await_notice(event.call.object);
      } else if (event.kind == Kind::measured) {
        follows(Rule::MEMORY_1, nil, nil);
        if (event.number > 0) {
          depart();
        }
      } else {
        judge_expectation(run_, model_, position_, verdict_);
      }
      open_.pop_back();
      ++position_;
    }
  }

  void follow_call(const Call &call) {
    ++calls_;
    open_.push_back(position_++);
    std::vector<model::Key> listed;
    const Reply wanted = perform(model_, call, listed);
    take_keys(listed);
    const Reply seen = take(Kind::reply, call, wanted).number;
    if (seen != wanted && !reply_fits(model_, call, seen, wanted,
                                      run_.scope.capabilities.has(Capability::refusals))) {
      --position_;
      depart(Event{.kind = Kind::reply, .call = call, .number = wanted});
    }
    open_.pop_back();
  }

  void take_keys(const std::vector<model::Key> &sorted) {
    std::vector<bool> listed(sorted.size());
    for (std::size_t count = 0; count < sorted.size(); ++count, ++position_) {
      const auto found = next_is(Kind::listed)
                             ? std::ranges::lower_bound(sorted, events_[position_].call.key)
                             : sorted.end();
      if (found == sorted.end() || *found != events_[position_].call.key ||
          listed[found - sorted.begin()]) {
        const auto missing = std::find(listed.begin(), listed.end(), false) - listed.begin();
        depart(Event{.kind = Kind::listed, .call = {.key = sorted[missing]}});
      }
      listed[found - sorted.begin()] = true;
    }
  }

  void note_use(const RuleUse &use) {
    verdict_.exercised.add(use.rule);
    if (run_.keeps_uses) {
      verdict_.uses.push_back(use);
    }
  }

  void follows(Rule rule, Id owner, Id value) override {
    verdict_.exercised.add(rule);
    if (run_.keeps_uses) {
      // What the driver does at the end is the doing of whichever command made the object.
      const std::uint32_t command = events_[open_.back()].command;
      const std::uint32_t maker = deaths_.made_by(owner != nil ? owner : value);
      note_use({rule, owner, value, command == Event::no_command ? maker : command});
    }
  }

  void dying(Id id) override {
    take(Kind::dying, {.object = id});
    open_.push_back(position_ - 1);
    follow_driver();
  }

  void destruct(Id id) override {
    if (model_.object(id).awaits_destructor) {
      take(Kind::destruct, {.object = id});
      follow_driver();
    }
  }

  void freed(Id id) override {
    take(Kind::freed, {.object = id});
    open_.pop_back();
  }

  void notice(Id owner) override {
    if (model_.object(owner).awaits_notice &&
        (model_.object(owner).must_be_noticed() || next_is(Kind::notice, owner))) {
      model_.await_notice(owner, false);
      take(Kind::notice, {.object = owner});
      follow_driver();
    }
  }

  Id copy(Id original) override {
    take(Kind::copy, {.object = original});
    follow_driver();
    return static_cast<Id>(take(Kind::copied, {.object = original}).number);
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
    const model::Object &next = model_.object(batch.back());
    if (next_is(Kind::dying) && !next_is(Kind::dying, batch.back()) && next.references == 1 &&
        next.is_live_instance()) {
      if (const auto other = std::ranges::find(batch, events_[position_].call.object);
          other != batch.end()) {
        std::iter_swap(other, batch.end() - 1);
        std::make_heap(batch.begin(), batch.end() - 1, freed_later);
      }
    }
    return Program::take_next(batch, first_new);
  }

  // The extra reference is possible, and harmless, exactly if the value lasts until the pool
  // drains.
  bool autoreleases_anyway(Id value) override {
    return !drains_.empty() && deaths_.dying_at(value) >= drains_[open_.back()];
  }

  Id heir_of(Id /*freed*/) override {
    std::size_t depth = 0;
    for (const Event &event : events_.subspan(position_)) {
      depth += event.kind == Kind::call ? 1 : 0;
      if (event.kind == Kind::reply && depth-- == 0) {
        return heir_shown_by(event.call, event.number);
      }
    }
    return nil;
  }

  const Run &run_;
  std::span<const Event> events_;
  Deaths deaths_;
  std::vector<std::size_t> drains_;
  model::Model model_;
  Verdict verdict_;
  std::size_t position_ = 0;
  std::vector<std::size_t> open_; // The calls and deallocs under way.
  std::optional<std::size_t> last_race_;
  std::uint32_t calls_ = 0;
};

} // namespace

Verdict replay(const Run &run) { return Replay(run).verdict(); }

} // namespace assoc::kit
