#include <assoc/assoc.h>
#include <assoc/store.hpp>

#include <algorithm>
#include <cerrno>
#include <new>

namespace {

using assoc::Policy;
using assoc::Status;

static_assert(ASSOC_COPY == int(Policy::copy) && ASSOC_SYSTEM == assoc::system_bit);
static_assert(ASSOC_FORBIDDEN == int(Status::forbidden) && ASSOC_MISMATCH == int(Status::mismatch));

struct CallbackHost {
  assoc_host calls;

  void retain(void *object) const { calls.retain(calls.context, object); }
  void release(void *object) const { calls.release(calls.context, object); }
  void autorelease(void *object) const { calls.autorelease(calls.context, object); }
  void *copy(void *object) const { return calls.copy(calls.context, object); }
  void mark(void *owner) const {
    if (calls.mark != nullptr) [[unlikely]] {
      calls.mark(calls.context, owner);
    }
  }
  static bool is_marked(void * /*owner*/) { return true; } // A C host tests its own flag.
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
         host->autorelease != nullptr && host->copy != nullptr &&
         std::ranges::all_of(host->reserved, [](auto *call) { return call == nullptr; });
}

} // namespace

struct assoc_store : assoc::Store<CallbackHost> { // NOLINT(readability-identifier-naming)
  using Store::Store;
};

assoc_store *assoc_create(const assoc_host *host) {
  if (!is_valid(host)) {
    errno = EINVAL;
    return nullptr;
  }
  auto *store = new (std::nothrow) assoc_store(CallbackHost{*host});
  errno = store == nullptr ? ENOMEM : errno;
  return store;
}

void assoc_destroy(assoc_store *store) { delete store; }

assoc_status assoc_set(assoc_store *store, void *owner, const void *key, void *value,
                       assoc_policy policy) {
  return static_cast<assoc_status>(store->set(owner, key, value, Policy{policy}));
}

void *assoc_get(assoc_store *store, const void *owner, const void *key) {
  return store->get(owner, key);
}

void assoc_remove_all(assoc_store *store, void *owner) { store->remove_all(owner); }

void assoc_dealloc(assoc_store *store, void *owner) { store->dealloc(owner); }

assoc_status assoc_compare_and_set(assoc_store *store, void *owner, const void *key,
                                   const void *expected, void *value, assoc_policy policy) {
  return static_cast<assoc_status>(
      store->compare_and_set(owner, key, expected, value, Policy{policy}));
}

assoc_status assoc_get_or_create(assoc_store *store, void *owner, const void *key,
                                 assoc_policy policy, void *(*make)(void *context), void *context,
                                 void **result) {
  const auto [status, value] =
      store->get_or_create(owner, key, Policy{policy}, [&] { return make(context); });
  *result = value;
  return static_cast<assoc_status>(status);
}

size_t assoc_keys(assoc_store *store, const void *owner, const void **keys, size_t capacity) {
  return store->keys(owner, {keys, capacity});
}

const char *assoc_describe(assoc_status status) { return describe(static_cast<Status>(status)); }
