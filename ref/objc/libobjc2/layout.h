/* Where libobjc2 keeps what the add-on reads directly. */
#pragma once

#include "add_on.h"

#include <stdbool.h>

typedef void (*Destructor)(id, SEL);

/* The start of a class, as clang lays it out for version 2 of the GNUstep ABI. */
struct objc_class {
  Class isa;
  Class superclass;
  const char *name;
  long version;
  unsigned long flags;
  void *unused[6];
  Destructor destructor; /* The class's own .cxx_destruct, or null. */
};

/* Null for nil and for a small object, whose pointer has tag bits and points nowhere. */
static inline Class isa_of(id object) {
  const uintptr_t tag_bits = sizeof(id) == 8 ? 7 : 1;
  return object == NULL || ((uintptr_t)object & tag_bits) != 0 ? NULL : object->isa;
}

/* The rest is private to the runtime. It serves only for speed, and only if a probe confirms it. */
extern bool has_known_layout LINK_NAME(has_known_layout);
void probe_layout(void) LINK_NAME(probe_layout);

/* An instance's memory starts with this word: its count less one, and a flag in the top bit. */
static inline uintptr_t *count_of(id object) { return (uintptr_t *)object - 1; }

/* Whether retaining the object does no more than add to that word. */
static inline bool has_plain_count(id object) {
  const unsigned long counted_by_runtime = 1 << 11;
  /* These say how a class was made and set up. Any other flag may change what retain does. */
  const unsigned long harmless = 1 << 8 | 1 << 9 | 1 << 10 | 1 << 12 | 1 << 13 | 1 << 15;
  Class its_class = isa_of(object);
  return its_class != NULL && (its_class->flags & ~harmless) == counted_by_runtime;
}
