// Counted objects, and a host for them, for tests that call the store directly.
#pragma once

#include <assoc/store.hpp>

#include <atomic>
#include <cstdint>
#include <functional>

namespace assoc::test {

struct Thing {
  std::atomic<int> references{1};
  std::function<void()> on_release; // Runs after every release.
};

inline Thing &thing_at(void *object) { return *static_cast<Thing *>(object); }

/// Nothing dies, a copy is the original, and autorelease releases at once.
struct CountingHost {
  std::function<void()> on_copy;
  std::function<void()> on_notice;
  std::function<void()> on_retain; // Runs before the count changes.

  void retain(void *object) const {
    if (on_retain) {
      on_retain();
    }
    add_reference(object);
  }
  static void add_reference(void *object) {
    thing_at(object).references.fetch_add(1, std::memory_order_relaxed);
  }
  static void release(void *object) {
    autorelease(object);
    if (thing_at(object).on_release) {
      thing_at(object).on_release();
    }
  }
  static void autorelease(void *object) {
    thing_at(object).references.fetch_sub(1, std::memory_order_relaxed);
  }
  void *copy(void *object) const {
    if (on_copy) {
      on_copy();
    }
    add_reference(object);
    return object;
  }
  void notice(void * /*owner*/) const {
    if (on_notice) {
      on_notice();
    }
  }
};

/// Owners and keys are never followed, so any number will do for one.
inline void *address(std::uintptr_t number) { return reinterpret_cast<void *>(number); }
inline void *owner(std::uintptr_t index) { return address(0x10000 + (32 * index)); }

} // namespace assoc::test
