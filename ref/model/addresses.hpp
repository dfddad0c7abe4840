#pragma once

#include "terms.hpp"

#include <map>
#include <set>
#include <utility>
#include <vector>

namespace assoc::model {

/// Which objects have had the same address. Each has an address of its own until it is shown to
/// share one. Ids serve as the clock, since they are given out in order.
///
/// Invariant: the stays of the objects at one address do not overlap.
class Addresses {
public:
  /// Gives the next id an address of its own.
  void add();
  void vacate(Id object);

  [[nodiscard]] Id name_of(Id object) const { return stays_[object].address; }
  [[nodiscard]] bool same(Id left, Id right) const;
  [[nodiscard]] bool is_shared(Id object) const;
  /// The newest object at this one's address. Nothing made so far can turn out to be newer.
  Id look_at(Id object);

  /// Whether all that has been seen so far would fit their having one address.
  [[nodiscard]] bool could_share(Id left, Id right) const;
  void share(Id left, Id right);
  void keep_apart(Id left, Id right);

private:
  static constexpr Id still_there = UINT32_MAX;

  struct Stay {
    Id address; // Named after one of the objects that have had it.
    Id until;   // The first id that could have come next.
  };

  [[nodiscard]] Id next_id() const { return static_cast<Id>(stays_.size()); }
  [[nodiscard]] std::size_t count_at(Id address) const;
  [[nodiscard]] std::set<Id> objects_at(Id address) const;
  [[nodiscard]] bool fits(Id object, const std::set<Id> &others) const;

  std::vector<Stay> stays_;
  std::map<Id, std::set<Id>> shared_; // By address, where there has been more than one object.
  std::set<std::pair<Id, Id>> apart_;
};

} // namespace assoc::model
