#include "race_detector.hpp"

#include <assoc/assoc.h>
#include <assoc/store.hpp>

#include <algorithm>
#include <cerrno>
#include <new>

namespace {

using assoc::Policy;
using assoc::Status;
using assoc::race_detector::publish;
using assoc::race_detector::receive;

static_assert(ASSOC_COPY == int(Policy::copy) && ASSOC_SYSTEM == assoc::system_bit);
static_assert(ASSOC_FORBIDDEN == int(Status::forbidden) && ASSOC_MISMATCH == int(Status::mismatch));

/// Under a race detector, the store is given these callbacks, which wrap the host's.
assoc_host annotated(assoc_host &host) {
  static constexpr auto real = [](void *context) { return static_cast<assoc_host *>(context); };
  assoc_host calls{.context = &host};
  calls.retain = [](void *context, void *object) {
    real(context)->retain(real(context)->context, receive(object));
    publish(object);
  };
  calls.release = [](void *context, void *object) {
    real(context)->release(real(context)->context, receive(object));
  };
  calls.copy = [](void *context, void *object) {
    return publish(real(context)->copy(real(context)->context, object));
  };
  return calls;
}

struct CallbackHost {
  assoc_host calls;
  assoc_host counting; // For retain, release and copy: the same as `calls`, or annotated.

  void retain(void *object) const { counting.retain(counting.context, object); }
  void release(void *object) const { counting.release(counting.context, object); }
  void *copy(void *object) const { return counting.copy(counting.context, object); }
  void autorelease(void *object) const { calls.autorelease(calls.context, object); }
  [[nodiscard]] bool can_autorelease() const { return calls.autorelease != nullptr; }
  [[nodiscard]] bool can_copy() const { return calls.copy != nullptr; }
  void mark(void *owner) const {
    if (calls.mark != nullptr) [[unlikely]] {
      calls.mark(calls.context, owner);
    }
  }

  void notice(void *owner) const {
    if (calls.notice != nullptr) {
      calls.notice(calls.context, owner);
    }
  }
  bool forbids(void *owner) const {
    if (calls.forbids != nullptr) [[unlikely]] {
      return calls.forbids(calls.context, owner) != 0;
    }
    return false;
  }
};

bool is_valid(const assoc_host *host) {
  return host != nullptr && host->retain != nullptr && host->release != nullptr &&
         std::ranges::all_of(host->reserved, [](auto *call) { return call == nullptr; });
}

} // namespace

struct assoc_store : assoc::Store<CallbackHost> { // NOLINT(readability-identifier-naming)
  using Store::Store;
};

namespace {

// Apart from their callers, whose usual paths then need no stack frame.
[[gnu::cold, gnu::noinline]] void *get_annotated(assoc_store *store, const void *owner,
                                                 const void *key) {
  return receive(store->get(owner, key));
}
[[gnu::cold, gnu::noinline]] Status set_annotated(assoc_store *store, void *owner, const void *key,
                                                  void *value, Policy policy) {
  return store->set(owner, key, publish(value), policy);
}

} // namespace

assoc_store *assoc_create(const assoc_host *host) {
  if (!is_valid(host)) {
    errno = EINVAL;
    return nullptr;
  }
  auto *store = new (std::nothrow) assoc_store(CallbackHost{*host, *host});
  if (store == nullptr) {
    errno = ENOMEM;
  } else if (assoc::race_detector::is_present()) {
    store->host().counting = annotated(store->host().calls);
  }
  return store;
}

void assoc_destroy(assoc_store *store) { delete store; }

// The commonest calls each start a cache line, since their usual paths fill only two or three.
[[gnu::aligned(64)]] assoc_status assoc_set(assoc_store *store, void *owner, const void *key,
                                            void *value, assoc_policy policy) {
  if (assoc::race_detector::is_present()) [[unlikely]] {
    return static_cast<assoc_status>(set_annotated(store, owner, key, value, Policy{policy}));
  }
  return static_cast<assoc_status>(store->set(owner, key, value, Policy{policy}));
}

[[gnu::aligned(64)]] void *assoc_get(assoc_store *store, const void *owner, const void *key) {
  if (assoc::race_detector::is_present()) [[unlikely]] {
    return get_annotated(store, owner, key);
  }
  return store->get(owner, key);
}

void *assoc_get_retained(assoc_store *store, const void *owner, const void *key) {
  return store->get_retained(owner, key);
}

void assoc_remove_all(assoc_store *store, void *owner) { store->remove_all(owner); }

[[gnu::aligned(64)]] void assoc_dealloc(assoc_store *store, void *owner) { store->dealloc(owner); }

int assoc_dealloc_and_report(assoc_store *store, void *owner) {
  return store->dealloc(owner) ? 1 : 0;
}

assoc_status assoc_compare_and_set(assoc_store *store, void *owner, const void *key,
                                   const void *expected, void *value, assoc_policy policy) {
  return static_cast<assoc_status>(
      store->compare_and_set(owner, key, expected, publish(value), Policy{policy}));
}

assoc_status assoc_get_or_create(assoc_store *store, void *owner, const void *key,
                                 assoc_policy policy, void *(*make)(void *context), void *context,
                                 void **result) {
  const auto [status, value] =
      store->get_or_create(owner, key, Policy{policy}, [&] { return make(context); });
  *result = receive(value);
  return static_cast<assoc_status>(status);
}

size_t assoc_keys(assoc_store *store, const void *owner, const void **keys, size_t capacity) {
  return store->keys(owner, {keys, capacity});
}

assoc_status assoc_visit(assoc_store *store, void *owner, assoc_visitor visitor, void *context) {
  return static_cast<assoc_status>(
      store->visit(owner, [&](const void *key, void *value, Policy policy) {
        visitor(context, owner, key, receive(value), static_cast<assoc_policy>(policy));
      }));
}

assoc_status assoc_visit_all(assoc_store *store, assoc_visitor visitor, void *context) {
  return static_cast<assoc_status>(
      store->visit_all([&](void *owner, const void *key, void *value, Policy policy) {
        visitor(context, owner, key, receive(value), static_cast<assoc_policy>(policy));
      }));
}

void assoc_trim(assoc_store *store) { store->trim(); }

const char *assoc_describe(assoc_status status) { return describe(static_cast<Status>(status)); }
