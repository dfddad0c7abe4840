// The store's two interfaces, in the shape of a Peer.
#pragma once

#include "host.hpp"
#include "peers.hpp"

#include <assoc/assoc.h>
#include <assoc/store.hpp>

#include <cstdlib>
#include <memory>
#include <random>
#include <stdexcept>
#include <type_traits>

#include <dlfcn.h>

namespace bench {

class CApi {
public:
  explicit CApi(const assoc_host &host) : store_(assoc_create(&host), assoc_destroy) {}
  void set(Object *owner, const KeySlot *key, Object *value, assoc_policy policy) {
    assoc_set(store_.get(), owner, key, value, policy);
  }
  void *get(Object *owner, const KeySlot *key) { return assoc_get(store_.get(), owner, key); }
  void *get_atomic(Object *owner, const KeySlot *key) { return get(owner, key); }
  void dealloc(Object *owner) { assoc_dealloc(store_.get(), owner); }

private:
  std::unique_ptr<assoc_store, decltype(&assoc_destroy)> store_;
};

/// Another build of libassoc.so, which ASSOC_BASELINE names.
class Baseline {
public:
  static const char *path() { return std::getenv("ASSOC_BASELINE"); }

  explicit Baseline(const assoc_host &host)
      : store_(find(assoc_create, "assoc_create")(&host), find(assoc_destroy, "assoc_destroy")) {}
  void set(Object *owner, const KeySlot *key, Object *value, assoc_policy policy) {
    set_(store_.get(), owner, key, value, policy);
  }
  void *get(Object *owner, const KeySlot *key) { return get_(store_.get(), owner, key); }
  void *get_atomic(Object *owner, const KeySlot *key) { return get(owner, key); }
  void dealloc(Object *owner) { dealloc_(store_.get(), owner); }

private:
  template <class Function> static Function *find(Function * /*ours*/, const char *name) {
    static void *const library = dlopen(path(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      throw std::runtime_error(dlerror());
    }
    return reinterpret_cast<Function *>(dlsym(library, name));
  }

  std::unique_ptr<assoc_store, decltype(&assoc_destroy)> store_;
  decltype(&assoc_set) set_ = find(assoc_set, "assoc_set");
  decltype(&assoc_get) get_ = find(assoc_get, "assoc_get");
  decltype(&assoc_dealloc) dealloc_ = find(assoc_dealloc, "assoc_dealloc");
};

class CppApi {
public:
  explicit CppApi(const assoc_host &host) : store_(Host{host}) {}
  void set(Object *owner, const KeySlot *key, Object *value, assoc_policy policy) {
    store_.set(owner, key, value, assoc::Policy{policy});
  }
  void *get(Object *owner, const KeySlot *key) { return store_.get(owner, key); }
  void *get_atomic(Object *owner, const KeySlot *key) { return get(owner, key); }
  void dealloc(Object *owner) { store_.dealloc(owner); }

private:
  struct Host {
    assoc_host calls;
    void retain(void *object) const { calls.retain(calls.context, object); }
    void release(void *object) const { calls.release(calls.context, object); }
    void autorelease(void *object) const { calls.autorelease(calls.context, object); }
    void *copy(void *object) const { return calls.copy(calls.context, object); }
  };
  assoc::Store<Host> store_;
};

/// Calls visit(name, std::type_identity<Contender>) for each.
template <class Visit> void for_each_contender(Visit visit) {
  visit("c", std::type_identity<CApi>{});
  if (Baseline::path() != nullptr) {
    visit("baseline", std::type_identity<Baseline>{});
  }
  visit("cpp", std::type_identity<CppApi>{});
  visit("objc4", std::type_identity<Peer<Design::objc4>>{});
  visit("glib", std::type_identity<Peer<Design::glib>>{});
  visit("striped", std::type_identity<Peer<Design::striped>>{});
  visit("floor", std::type_identity<Peer<Design::floor>>{});
}

/// One of 64. Uneven keys stand for those of many source files.
inline const KeySlot *key_at(std::size_t index, bool uneven = false) {
  static const auto keys = [] {
    std::array<KeySlot, 4096> slots{};
    for (std::uint32_t quark = 1000; KeySlot & slot : slots) {
      slot.quark = quark++;
    }
    return slots;
  }();
  return &keys[uneven ? (64 * index) + (std::mt19937(index)() % 64) : index];
}

} // namespace bench
