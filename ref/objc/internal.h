#pragma once

#include <assoc/assoc.h>
#include <objc/runtime.h>

#include <dlfcn.h>

#pragma GCC visibility push(hidden)

/* The runtime loads modules before this library's constructors run, so both are made on demand. */
assoc_store *associations(void);
assoc_store *make_store(void);

/* One address for all that are the same selector; any other key as it is. */
const void *canonical_key(const void *key);

/* Called after each module is loaded. */
void hook_finalize_early(void);

#pragma GCC visibility pop

/* Declares `next`, the function that one of ours stands in front of. */
#define ASSOC_NEXT(function)                                                                       \
  static __typeof__(function) *found;                                                              \
  __typeof__(function) *next = __atomic_load_n(&found, __ATOMIC_RELAXED);                          \
  if (next == NULL) {                                                                              \
    next = (__typeof__(function) *)dlsym(RTLD_NEXT, #function);                                    \
    __atomic_store_n(&found, next, __ATOMIC_RELAXED);                                              \
  }
