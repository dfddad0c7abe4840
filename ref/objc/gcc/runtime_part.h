/* GCC's runtime, with GNUstep Base. */
#pragma once

#include "add_on.h"

#include <stdbool.h>

#ifdef ASSOC_OBJC_DECLARED_BY_BASE
typedef unsigned Policy; /* Base declares an enum, so a caller sets only 32 bits. */
#else
typedef assoc_policy Policy;
#endif

static inline assoc_policy policy_for(id value __attribute__((unused)), Policy policy) {
  return policy;
}

/* Whether Base's own functions can be asked about this owner. */
static inline bool suits_runtime(id owner) { return owner != NULL; }

static inline bool raises(assoc_status refusal __attribute__((unused))) { return true; }

/* This runtime has no clones. */
static inline bool any_has_prototype(void) { return false; }
static inline id prototype_of(id object __attribute__((unused))) { return NULL; }
