/* Changes an ordinary reference count with one locked instruction, where libobjc2 uses two. That
 * pays for what its own get and set leave out: protection from a racing set.
 *
 * It relies on where the runtime keeps a count, so it is used only if a probe confirms that. */
#pragma once

#include "runtime_part.h"

#include <limits.h>

Class objc_allocateClassPair(Class superclass, const char *name, size_t extra_bytes);
bool class_addMethod(Class its_class, SEL selector, IMP method, const char *types);
id class_createInstance(Class its_class, size_t extra_bytes);
id objc_retain_fast_np(id object);

enum {
  /* The runtime counts the class's instances itself, in the word before each. */
  COUNTED_BY_RUNTIME = 1 << 11,
  /* These say how a class was made and set up. Any other flag may change what retain does. */
  HARMLESS_FLAGS = (1 << 8) | (1 << 9) | (1 << 10) | (1 << 12) | (1 << 13) | (1 << 15)
};

/* Never freed, since the runtime can dispose only of a class that every program would see. */
static id probe;
static bool can_count;

static inline uintptr_t *count_of(id object) { return (uintptr_t *)object - 1; }

static inline bool has_plain_count(id object) {
  Class its_class = isa_of(object);
  return its_class != NULL &&
         (its_class->flags & ~(unsigned long)HARMLESS_FLAGS) == COUNTED_BY_RUNTIME;
}

static inline void probe_counts(void) {
  Class made = objc_allocateClassPair(NULL, "AssocProbe", 0);
  if (made != NULL) {
    class_addMethod(made, sel_registerName("_ARCCompliantRetainRelease"), probe_counts, "v@:");
    probe = class_createInstance(made, 0);
    can_count = probe != NULL && has_plain_count(probe) && *count_of(probe) == 0 &&
                *count_of(objc_retain_fast_np(probe)) == 1;
  }
}

/* False, with nothing changed, if the runtime must do it: as for the last release, a dying object,
 * or a race that was lost. The word holds the count less one, and a flag in its top bit. */
static inline bool try_to_count(id object, int change) {
  if (!can_count || !has_plain_count(object)) {
    return false;
  }
  uintptr_t seen = __atomic_load_n(count_of(object), __ATOMIC_RELAXED);
  const uintptr_t extra = seen & (UINTPTR_MAX >> 1);
  return extra < INT_MAX / 2 && (change > 0 || extra > 0) &&
         __atomic_compare_exchange_n(count_of(object), &seen, seen + change, false,
                                     __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}
