#include "history.hpp"

#include "deaths.hpp"
#include "expectation.hpp"
#include "linearize.hpp"
#include "perform.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace assoc {
namespace {

using Kind = Event::Kind;
using enum Rule;

/// The rule of linearizability that a command calls on.
Rule linearizability_of(const Command &command) {
  if (command.op == Op::cas || command.op == Op::create || command.op == Op::list) {
    return THREAD_6;
  }
  if (command.op == Op::remove) {
    return THREAD_5;
  }
  const bool lends =
      command.op == Op::set && command.value != nil && !policy::is_atomic(command.number);
  return lends ? THREAD_4 : THREAD_1;
}

class History {
public:
  History(const Trace &trace, const Transcript &transcript, const Scope &scope)
      : trace_(trace), transcript_(transcript), scope_(scope), events_(transcript.events()),
        deaths_(events_), held_(deaths_.end()) {}

  Verdict judge() {
    note_rules();
    for (std::size_t position = 0; position < events_.size(); ++position) {
      follow(position);
    }
    if (transcript_.stopped() == Stop::impossible) {
      fail(THREAD_3, events_.size() - 1);
    } else if (transcript_.stopped() != Stop::none) {
      fail(hardest_, events_.size());
      verdict_.stop = verdict_.position == events_.size() ? transcript_.stopped() : Stop::none;
    } else {
      linearize_each_owner();
      if (const std::optional<Id> leaked = deaths_.leak()) {
        fail(THREAD_3, events_.size(), Event{.kind = Kind::dying, .call = {.object = *leaked}});
      }
    }
    return std::move(verdict_);
  }

private:
  void note_rules() {
    for (std::uint32_t index = 0; index < trace_.commands.size(); ++index) {
      const Command &command = trace_.commands[index];
      const Rule rule = command.op == Op::load ? THREAD_7 : linearizability_of(command);
      hardest_ = std::max(hardest_, rule);
      verdict_.exercised.add(rule);
      if (command.op == Op::get) {
        verdict_.exercised.add(THREAD_2);
      }
      if (rule != THREAD_1 && scope_.waived.has(rule)) {
        excuse_ = rule;
        verdict_.outside_scope.push_back(index);
      }
    }
    verdict_.exercised.add(THREAD_3);
  }

  /// The first fault that is not excused stands.
  void fail(Rule rule, std::size_t position, const std::optional<Event> &allowed = {}) {
    const Rule excuse = scope_.waived.has(rule) ? rule : excuse_;
    if (verdict_.kind == Verdict::Kind::broken_rule || verdict_.kind == Verdict::Kind::excused) {
      return;
    }
    verdict_.kind = excuse == none ? Verdict::Kind::broken_rule : Verdict::Kind::excused;
    verdict_.rule = excuse == none ? rule : excuse;
    verdict_.position = position;
    verdict_.allowed = allowed;
  }

  void follow(std::size_t position) {
    const Event &event = events_[position];
    Interval &open = open_[event.thread];
    if (event.kind == Kind::call) {
      open = {.call = event.call, .start = position, .pool_popped = next_pop(position)};
      begin(event.call);
    } else if (event.kind == Kind::listed) {
      open.keys.insert(std::ranges::lower_bound(open.keys, event.call.key), event.call.key);
    } else if (event.kind == Kind::reply) {
      open.reply = event.number;
      open.end = position;
      end(open);
    } else if (event.kind == Kind::dying && held_[event.call.object] > 0) {
      fail(THREAD_3, position);
    } else {
      judge_expectation(trace_, events_, position, verdict_);
    }
  }

  [[nodiscard]] std::size_t next_pop(std::size_t position) const {
    int depth = 0;
    for (std::size_t later = position; later < events_.size(); ++later) {
      const Event &event = events_[later];
      if (event.kind == Kind::call && event.thread == events_[position].thread) {
        depth += int{event.call.op == Op::push} - int{event.call.op == Op::pop};
        if (depth < 0) {
          return later;
        }
      }
    }
    return position; // A port with no pools keeps nothing alive.
  }

  void begin(const Call &call) {
    // The model never hears of the trace's releases, so nothing dies in it.
    if (makes_object(call.op) || call.op == Op::weak) {
      perform(objects_, call);
    }
    held_[call.object] +=
        int{call.op == Op::make || call.op == Op::retain} - int{call.op == Op::release};
  }

  void end(const Interval &interval) {
    const Call &call = interval.call;
    if (has_owner(call.op)) {
      by_owner_[call.object].push_back(interval);
    } else if (call.op == Op::load) {
      const Id target = objects_.weak_target(call.key);
      const bool legal =
          interval.reply == nil
              ? held_[target] <= 0 && (target == nil || deaths_.dying_at(target) != Deaths::never)
              : interval.reply == target && deaths_.dying_at(target) > interval.start;
      if (!legal) {
        fail(THREAD_7, interval.end);
      }
    }
  }

  void linearize_each_owner() {
    for (auto &[owner, calls] : by_owner_) {
      std::ranges::sort(calls, {}, &Interval::start);
      Linearization found = linearize(objects_, calls, deaths_, Demand::got_values_live);
      if (found.result == Search::out_of_budget && verdict_.kind == Verdict::Kind::pass) {
        verdict_.kind = Verdict::Kind::inconclusive;
        verdict_.position = events_.size();
      }
      if (found.result != Search::none) {
        continue;
      }
      // Demand less until an order exists: the last demand dropped is the one that was broken.
      Rule rule = THREAD_2;
      for (const auto &[demand, broken] :
           {std::pair{Demand::held_values_live, THREAD_3}, std::pair{Demand::replies, hardest_}}) {
        if (const Linearization easier = linearize(objects_, calls, deaths_, demand);
            easier.result == Search::none) {
          rule = broken;
          found = easier;
        }
      }
      fail(rule, found.stuck_at);
    }
  }

  const Trace &trace_;
  const Transcript &transcript_;
  const Scope &scope_;
  std::span<const Event> events_;
  Deaths deaths_;
  std::vector<int> held_;
  model::Program silent_;
  model::Model objects_{silent_};
  std::array<Interval, limits::threads + 1> open_;
  std::map<Id, std::vector<Interval>> by_owner_;
  Rule hardest_ = THREAD_1;
  Rule excuse_ = none;
  Verdict verdict_;
};

} // namespace

Verdict judge_history(const Trace &trace, const Transcript &transcript, const Scope &scope) {
  return History(trace, transcript, scope).judge();
}

} // namespace assoc
