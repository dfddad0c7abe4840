#pragma once

#include "port.hpp"

#include <assoc/policy.hpp>

#include <cstddef>
#include <cstdlib>
#include <vector>

namespace assoc::kit {

/// Makes one of a port's calls about associations on a Store. `objects` maps ids to addresses and
/// back, retains and autoreleases.
template <class Store, class Objects>
Reply call_store(Store &store, Objects &objects, Port &port, const Call &call) {
  void *owner = objects.address_of(call.object);
  void *value = objects.address_of(call.value);
  const auto *key = reinterpret_cast<const void *>(static_cast<std::uintptr_t>(call.key));
  const auto policy = static_cast<assoc::Policy>(call.policy);
  const auto reply_for = [](Status status, Reply if_ok = 0) {
    if (status == Status::ok) {
      return if_ok;
    }
    return status == Status::mismatch ? mismatch : refused;
  };
  switch (call.op) {
  case Op::set:
    return reply_for(store.set(owner, key, value, policy));
  case Op::get:
    return objects.id_at(store.get(owner, key));
  case Op::get_retained: {
    void *retained = store.get_retained(owner, key);
    if (retained != nullptr) {
      objects.autorelease(retained);
    }
    return objects.id_at(retained);
  }
  case Op::cas:
    return reply_for(
        store.compare_and_set(owner, key, objects.address_of(call.other), value, policy));
  case Op::create: {
    const auto result = store.get_or_create(owner, key, policy, [&] {
      objects.retain(value);
      return value;
    });
    return reply_for(result.status, objects.id_at(result.value));
  }
  case Op::list: {
    std::vector<const void *> keys;
    for (std::size_t room = 0;; room = keys.size()) {
      keys.resize(store.keys(owner, keys));
      if (keys.size() <= room) {
        break;
      }
    }
    for (const void *listed : keys) {
      port.report(Callback::listed, reinterpret_cast<std::uintptr_t>(listed));
    }
    return 0;
  }
  case Op::remove:
    store.remove_all(owner);
    return 0;
  default:
    std::abort();
  }
}

} // namespace assoc::kit
