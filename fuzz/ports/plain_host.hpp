#pragma once

#include "port.hpp"

#include <cstdint>
#include <functional>
#include <vector>

namespace assoc::kit {

/// The least object system that a store can serve. Its addresses are made up, since a store never
/// follows one. So they can be reused at will, and are the same in every run.
class PlainHost {
public:
  PlainHost(Port &port, std::function<void(void *)> dealloc_associations)
      : port_(port), dealloc_associations_(std::move(dealloc_associations)) {}

  /// The calls that do not concern associations.
  Reply call(const Call &call);
  [[nodiscard]] void *address_of(Id id) const;
  [[nodiscard]] Reply id_at(const void *address) const;

  void retain(void *address);
  void release(void *address);
  static void autorelease(void *address);
  void *copy(void *address);
  void mark(void *address);
  bool is_marked(void *address);
  void notice(void *address);
  bool forbids(void *address);

private:
  /// An object's count from its last release on, so that retains and releases cannot kill it again.
  static constexpr std::int32_t dead = -(1 << 30);

  /// It moves between races, so it cannot hold a std::atomic, and std::atomic_ref needs libc++ 19.
  struct Object {
    std::int32_t references = 1;
    bool marked = false;
    bool freed = false;
    bool immortal = false;
    bool forbids_instances = false;
    Id home = nil;     // The first object at this one's address.
    Id occupant = nil; // If this is a home, the latest object at it.
    Id its_class = nil;
    Id metaclass = nil;
  };

  Object &object_at(const void *address);
  Object &make(Id id, Id at);
  void dispose(Id id);
  void pop();

  Port &port_;
  std::function<void(void *)> dealloc_associations_;
  std::vector<Object> objects_;
};

} // namespace assoc::kit
