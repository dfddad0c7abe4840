#include "peers.hpp"

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <glib.h>
#include <llvm/ADT/DenseMap.h>

#include <atomic>
#include <mutex>
#include <thread>
#include <utility>

namespace bench {
namespace {

template <bool Atomic> void add_references(void *object, long count) {
  long &references = static_cast<Object *>(object)->references;
  if constexpr (Atomic) {
    std::atomic_ref(references).fetch_add(count, std::memory_order_acq_rel);
  } else {
    references += count;
  }
}

template <bool Atomic> assoc_host callbacks() {
  assoc_host host{};
  host.retain = [](void *, void *object) { add_references<Atomic>(object, 1); };
  host.release =
      host.autorelease = [](void *, void *object) { add_references<Atomic>(object, -1); };
  host.copy = [](void *, void *object) { return add_references<Atomic>(object, 1), object; };
  return host;
}

/// Two locked instructions when uncontended, like os_unfair_lock, and cheaper than std::mutex.
class UnfairLock {
public:
  void lock() {
    while (held_.exchange(1, std::memory_order_acquire) != 0) {
      std::this_thread::yield();
    }
  }
  void unlock() { held_.exchange(0, std::memory_order_acq_rel); }

private:
  std::atomic<int> held_{0};
};

struct Entry {
  assoc_policy policy = 0;
  void *value = nullptr;
};

using DenseKeys = llvm::DenseMap<const void *, Entry>;
using SortedKeys = boost::container::small_flat_map<const void *, Entry, 1>;

/// objc4's inner maps start at 4 buckets and double; LLVM's would jump to 64.
void make_room(DenseKeys &keys, const void *key) {
  const std::size_t buckets = keys.getMemorySize() / sizeof(DenseKeys::value_type);
  if (buckets < 64 && (keys.size() + 1) * 4 >= buckets * 3 && !keys.contains(key)) {
    DenseKeys larger(keys.size() + 1);
    larger.insert(keys.begin(), keys.end());
    keys.swap(larger);
  }
}
void make_room(SortedKeys & /*keys*/, const void * /*key*/) {}

template <class Owners, std::size_t Stripes> struct LockedMaps {
  struct alignas(64) Stripe {
    UnfairLock lock;
    Owners owners;
  };
  std::array<Stripe, Stripes> stripes;

  Stripe &stripe_of(const void *owner) {
    return stripes[((reinterpret_cast<std::uintptr_t>(owner) * 0x9e3779b97f4a7c15) >> 58) %
                   Stripes];
  }

  Entry exchange(const void *owner, const void *key, Entry entry) {
    Stripe &stripe = stripe_of(owner);
    const std::scoped_lock guard(stripe.lock);
    if (entry.value != nullptr) {
      auto &keys = stripe.owners[owner];
      make_room(keys, key);
      return std::exchange(keys[key], entry);
    }
    if (const auto record = stripe.owners.find(owner); record != stripe.owners.end()) {
      if (const auto found = record->second.find(key); found != record->second.end()) {
        entry = found->second;
        record->second.erase(found);
        if (record->second.empty()) {
          stripe.owners.erase(record);
        }
      }
    }
    return entry;
  }

  Entry find(const assoc_host &host, const void *owner, const void *key) {
    Stripe &stripe = stripe_of(owner);
    const std::scoped_lock guard(stripe.lock);
    if (const auto record = stripe.owners.find(owner); record != stripe.owners.end()) {
      if (const auto found = record->second.find(key); found != record->second.end()) {
        if (found->second.policy == ASSOC_RETAIN) {
          host.retain(host.context, found->second.value);
        }
        return found->second;
      }
    }
    return {};
  }

  typename Owners::mapped_type detach(const void *owner) {
    Stripe &stripe = stripe_of(owner);
    const std::scoped_lock guard(stripe.lock);
    typename Owners::mapped_type keys;
    if (const auto record = stripe.owners.find(owner); record != stripe.owners.end()) {
      keys = std::move(record->second);
      stripe.owners.erase(record);
    }
    return keys;
  }
};

GData **datalist_of(Object *owner) { return reinterpret_cast<GData **>(&owner->datalist); }

} // namespace

assoc_host host_callbacks(bool atomic_counts) {
  return atomic_counts ? callbacks<true>() : callbacks<false>();
}

template <>
struct Peer<Design::objc4>::State : LockedMaps<llvm::DenseMap<const void *, DenseKeys>, 1> {};
template <>
struct Peer<Design::striped>::State
    : LockedMaps<boost::unordered_flat_map<const void *, SortedKeys>, 64> {};
template <> struct Peer<Design::glib>::State {};
template <> struct Peer<Design::floor>::State {};

template <Design Which>
Peer<Which>::Peer(const assoc_host &host) : host_(host), state_(std::make_unique<State>()) {}
template <Design Which> Peer<Which>::~Peer() = default;

template <Design Which>
void Peer<Which>::set(Object *owner, const KeySlot *key, Object *value, assoc_policy policy) {
  if (value != nullptr) {
    host_.retain(host_.context, value);
  }
  if constexpr (Which == Design::glib) {
    const GDestroyNotify release =
        host_.release == callbacks<true>().release
            ? GDestroyNotify{[](void *object) { add_references<true>(object, -1); }}
            : GDestroyNotify{[](void *object) { add_references<false>(object, -1); }};
    g_datalist_id_set_data_full(datalist_of(owner), key->quark, value,
                                value == nullptr ? nullptr : release);
  } else {
    void *old = value;
    if constexpr (Which != Design::floor) {
      old = state_->exchange(owner, key, {policy, value}).value;
    }
    if (old != nullptr) {
      host_.release(host_.context, old);
    }
  }
}

template <Design Which> void *Peer<Which>::get(Object *owner, const KeySlot *key) {
  if constexpr (Which == Design::glib) {
    return g_datalist_id_get_data(datalist_of(owner), key->quark);
  } else if constexpr (Which == Design::floor) {
    return owner;
  } else {
    const Entry entry = state_->find(host_, owner, key);
    if (entry.policy == ASSOC_RETAIN) {
      host_.autorelease(host_.context, entry.value);
    }
    return entry.value;
  }
}

template <Design Which> void *Peer<Which>::get_atomic(Object *owner, const KeySlot *key) {
  if constexpr (Which == Design::glib || Which == Design::floor) {
    const auto retained = [](void *value, void *host) {
      static_cast<assoc_host *>(host)->retain(nullptr, value);
      return value;
    };
    static thread_local Object warm;
    void *value = Which == Design::floor
                      ? retained(&warm, &host_)
                      : g_datalist_id_dup_data(datalist_of(owner), key->quark, retained, &host_);
    host_.autorelease(host_.context, value);
    return value;
  } else {
    return get(owner, key);
  }
}

template <Design Which> void Peer<Which>::dealloc(Object *owner) {
  if constexpr (Which == Design::glib) {
    g_datalist_clear(datalist_of(owner));
  } else if constexpr (Which != Design::floor) {
    for (const auto &[key, entry] : state_->detach(owner)) {
      host_.release(host_.context, entry.value);
    }
  }
}

template class Peer<Design::objc4>;
template class Peer<Design::glib>;
template class Peer<Design::striped>;
template class Peer<Design::floor>;

} // namespace bench
