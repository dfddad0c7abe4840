#pragma once

#include <cstdio>
#include <cstdlib>
#include <tuple>

/// An assertion that no build turns off.
inline void require(bool holds, const char *claim) {
  if (!holds) {
    std::ignore = std::fprintf(stderr, "not true: %s\n", claim);
    std::abort();
  }
}
