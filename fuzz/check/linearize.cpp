#include "linearize.hpp"

#include "perform.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace assoc {
namespace {

class Linearizer {
public:
  Linearizer(std::span<const Interval> calls, const Deaths &deaths, Demand demand)
      : calls_(calls), deaths_(deaths), demand_(demand), done_(calls.size()) {}

  Linearization run(const model::Model &model) {
    if (extend(model, 0)) {
      return {Search::found, 0};
    }
    return {steps_ > budget ? Search::out_of_budget : Search::none, stuck_at_};
  }

private:
  static constexpr std::size_t budget = 200'000;

  bool extend(const model::Model &model, std::size_t placed) {
    if (placed == calls_.size()) {
      return true;
    }
    if (!first_visit(model)) {
      return false;
    }
    std::size_t first_end = Deaths::never;
    for (std::size_t index = 0; index < calls_.size(); ++index) {
      first_end = done_[index] ? first_end : std::min(first_end, calls_[index].end);
    }
    stuck_at_ = std::max(stuck_at_, first_end);
    for (std::size_t index = 0; index < calls_.size() && calls_[index].start < first_end; ++index) {
      if (done_[index] || ++steps_ > budget) {
        continue;
      }
      model::Model next = model;
      done_[index] = true;
      if (follows(next, calls_[index]) && extend(next, placed + 1)) {
        return true;
      }
      done_[index] = false;
    }
    return false;
  }

  bool first_visit(const model::Model &model) {
    std::vector<std::uint64_t> entries;
    for (const auto &[key, entry] : model.object(calls_[0].call.object).entries) {
      entries.insert(entries.end(), {key, entry.value, entry.holds ? 1U : 0U,
                                     entry.atomic ? 1U : 0U, entry.system ? 1U : 0U});
    }
    return visited_.emplace(done_, std::move(entries)).second;
  }

  bool follows(model::Model &model, const Interval &interval) const {
    const Call &call = interval.call;
    for (const auto &[key, entry] : model.object(call.object).entries) {
      if (demand_ >= Demand::held_values_live && entry.holds &&
          deaths_.dying_at(entry.value) < interval.start) {
        return false;
      }
    }
    if (call.op == Op::list) {
      return model.list(call.object) == interval.keys;
    }
    const Reply wanted = perform(model, call);
    if (wanted <= 0 || (call.op != Op::get && call.op != Op::create)) {
      return interval.reply == wanted;
    }
    const std::size_t dying_at = deaths_.dying_at(static_cast<Id>(wanted));
    const model::Entry entry = model.entry(call.object, call.key);
    if (demand_ >= Demand::got_values_live && entry.atomic && dying_at < interval.pool_popped) {
      return false;
    }
    // A pointer to a freed object may by now be another's, or nobody's.
    return interval.reply == wanted ||
           (interval.reply != nil && dying_at < interval.end && !entry.holds);
  }

  std::span<const Interval> calls_;
  const Deaths &deaths_;
  Demand demand_;
  std::vector<bool> done_;
  std::set<std::pair<std::vector<bool>, std::vector<std::uint64_t>>> visited_;
  std::size_t steps_ = 0;
  std::size_t stuck_at_ = 0;
};

} // namespace

Linearization linearize(const model::Model &objects, std::span<const Interval> calls,
                        const Deaths &deaths, Demand demand) {
  return Linearizer(calls, deaths, demand).run(objects);
}

} // namespace assoc
