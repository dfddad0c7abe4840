// ThreadSanitizer cannot see the atomics of a library that was built without it, so it would report
// a race on any value that one thread sets and another gets. If the program runs under it, these
// calls tell it the order that the store guarantees.
#pragma once

#include <assoc/dense/hash.hpp>

#include <array>
#include <cstdint>

#ifdef __ELF__
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_acquire(void *);
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_release(void *);
// NOLINTEND(bugprone-reserved-identifier)
#endif

namespace assoc::race_detector {

using Annotation = void (*)(void *);
#ifdef __ELF__
inline Annotation annotation(bool acquires) { return acquires ? __tsan_acquire : __tsan_release; }
#else
inline Annotation annotation(bool /*acquires*/) { return nullptr; }
#endif

inline bool is_present() { return annotation(true) != nullptr; }

/// A value need not be a real address, so a cell stands for it.
[[gnu::cold, gnu::noinline]] inline void annotate(bool acquires, const void *value) {
  static std::array<std::uint64_t, 1024> cells;
  annotation(acquires)(&cells[dense::scrambled(reinterpret_cast<std::uintptr_t>(value)) >> 54]);
}

/// What this thread has done so far comes before any later `receive` of the value.
inline void *publish(void *value) {
  if (is_present()) [[unlikely]] {
    annotate(false, value);
  }
  return value;
}

inline void *receive(void *value) {
  if (is_present()) [[unlikely]] {
    annotate(true, value);
  }
  return value;
}

} // namespace assoc::race_detector
