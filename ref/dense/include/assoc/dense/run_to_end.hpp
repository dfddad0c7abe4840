#pragma once

#include <assoc/dense/system.hpp>

#include <utility>

namespace assoc::dense {

/// Calls steps() until it gives false, and discards whatever it throws.
template <class Steps> [[gnu::noinline, gnu::cold]] void run_to_end_quietly(Steps &steps) {
  // A cancellation unwinds like an exception, but discarding it would abort the program.
  const NoCancellation no_cancellation;
  for (bool more = true; more;) {
#ifdef __cpp_exceptions
    try {
      more = steps();
    } catch (...) { // NOLINT(bugprone-empty-catch)
    }
#else
    more = steps();
#endif
  }
}

/// Runs the remaining steps while an exception passes. It is a destructor rather than a handler: an
/// Objective-C exception cannot be stored, and catching a second one inside a handler terminates.
template <class Steps> struct Finisher {
  Steps *unfinished;

  [[gnu::always_inline]] ~Finisher() {
    if (unfinished != nullptr) {
      run_to_end_quietly(*unfinished);
    }
  }
};

/// Calls steps() until it gives false. If a step throws or its thread is cancelled, the rest still
/// run, and the first exception goes on to the caller.
template <class Steps> [[gnu::always_inline]] inline void run_to_end(Steps &steps) {
  Finisher<Steps> finisher{&steps};
  while (steps()) {
  }
  finisher.unfinished = nullptr;
}

/// Calls each function in turn, even if one before it throws.
template <class First, class... Rest>
[[gnu::always_inline]] inline void run_each(First first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    first();
  } else {
    auto after_a_throw = [&, done = false]() mutable {
      if (!std::exchange(done, true)) {
        run_each(rest...);
      }
      return false;
    };
    Finisher<decltype(after_a_throw)> finisher{&after_a_throw};
    first();
    finisher.unfinished = nullptr;
    run_each(rest...);
  }
}

} // namespace assoc::dense
