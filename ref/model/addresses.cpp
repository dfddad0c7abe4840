#include "addresses.hpp"

#include <algorithm>
#include <cassert>

namespace assoc::model {

void Addresses::add() { stays_.push_back({next_id(), still_there}); }
void Addresses::vacate(Id object) { stays_[object].until = next_id(); }

bool Addresses::same(Id left, Id right) const {
  return std::max(left, right) < next_id() && stays_[left].address == stays_[right].address;
}

bool Addresses::is_shared(Id object) const { return shared_.contains(stays_[object].address); }

Id Addresses::look_at(Id object) {
  const Id newest = is_shared(object) ? *shared_.at(stays_[object].address).rbegin() : object;
  stays_[newest].until = std::max(stays_[newest].until, next_id());
  return newest;
}

std::size_t Addresses::count_at(Id address) const {
  return shared_.contains(address) ? shared_.at(address).size() : 1;
}

std::set<Id> Addresses::objects_at(Id address) const {
  return shared_.contains(address) ? shared_.at(address) : std::set{address};
}

bool Addresses::fits(Id object, const std::set<Id> &others) const {
  const auto after = others.upper_bound(object);
  return (after == others.end() || stays_[object].until <= *after) &&
         (after == others.begin() || stays_[*std::prev(after)].until <= object);
}

bool Addresses::could_share(Id left, Id right) const {
  if (std::max(left, right) >= next_id() || same(left, right)) {
    return false;
  }
  Id more = stays_[left].address;
  Id fewer = stays_[right].address;
  if (count_at(more) < count_at(fewer)) {
    std::swap(more, fewer);
  }
  const std::set<Id> alone{more};
  const std::set<Id> &others = shared_.contains(more) ? shared_.at(more) : alone;
  const auto is_this_pair = [&](const std::pair<Id, Id> &pair) {
    return std::minmax(stays_[pair.first].address, stays_[pair.second].address) ==
           std::minmax(more, fewer);
  };
  return std::ranges::all_of(objects_at(fewer), [&](Id each) { return fits(each, others); }) &&
         std::ranges::none_of(apart_, is_this_pair);
}

void Addresses::share(Id left, Id right) {
  assert(!same(left, right));
  Id more = stays_[left].address;
  Id fewer = stays_[right].address;
  if (count_at(more) < count_at(fewer)) {
    std::swap(more, fewer);
  }
  shared_[more].insert(more);
  for (const Id each : objects_at(fewer)) {
    stays_[each].address = more;
    shared_[more].insert(each);
  }
  shared_.erase(fewer);
}

void Addresses::keep_apart(Id left, Id right) {
  if (could_share(left, right)) {
    apart_.emplace(left, right);
  }
}

} // namespace assoc::model
