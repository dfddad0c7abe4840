#ifndef ASSOC_PROPS_HOSTS_CHECK_H
#define ASSOC_PROPS_HOSTS_CHECK_H

#include <stdio.h>
#include <stdlib.h>

/* Like assert, but also in a release build. */
#define CHECK(condition) check(condition, #condition, __LINE__)

static inline void check(int holds, const char *text, int line) {
  if (!holds) {
    (void)fprintf(stderr, "line %d: failed: %s\n", line, text);
    abort();
  }
}

#endif
