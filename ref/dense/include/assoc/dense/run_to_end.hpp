#pragma once

namespace assoc::dense {

/// Calls steps() until it gives false, and discards whatever it throws.
template <class Steps> [[gnu::noinline, gnu::cold]] void run_to_end_quietly(Steps &steps) {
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

/// Calls steps() until it gives false. If a step throws, the rest still run, and the first
/// exception goes on to the caller.
template <class Steps> [[gnu::always_inline]] inline void run_to_end(Steps &steps) {
  // A destructor rather than a handler: an Objective-C exception cannot be stored, and catching a
  // second one inside a handler terminates.
  struct Finisher {
    Steps *unfinished;

    [[gnu::always_inline]] ~Finisher() {
      if (unfinished != nullptr) {
        run_to_end_quietly(*unfinished);
      }
    }
  } finisher{&steps};

  while (steps()) {
  }
  finisher.unfinished = nullptr;
}

/// Calls each function in turn, even if one before it throws.
template <class... Functions> void run_each(Functions... functions) {
  auto steps = [&, done = 0U]() mutable {
    unsigned skip = done++;
    ((skip-- == 0 ? functions() : void()), ...);
    return done < sizeof...(functions);
  };
  run_to_end(steps);
}

} // namespace assoc::dense
