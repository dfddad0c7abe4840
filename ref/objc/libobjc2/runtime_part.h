/* libobjc2, with or without a Foundation. */
#pragma once

#include "add_on.h"
#include "layout.h"

#include <stdbool.h>

typedef assoc_policy Policy;

/* NOLINTBEGIN(*-reserved-identifier) */
extern struct objc_class _NSConcreteStackBlock, _NSConcreteMallocBlock, _NSConcreteGlobalBlock;
/* NOLINTEND(*-reserved-identifier) */

static inline bool is_block(id object) {
  Class its_class = isa_of(object);
  return its_class == &_NSConcreteStackBlock || its_class == &_NSConcreteMallocBlock ||
         its_class == &_NSConcreteGlobalBlock;
}

/* Whether the runtime's own functions can be asked about this owner without a crash. */
static inline bool suits_runtime(id owner) { return owner != NULL && !is_block(owner); }

/* Retaining a block on the stack gives a copy on the heap, and the entry must hold that one. An
 * assigned value need not be an object, so it is not looked at. */
static inline assoc_policy policy_for(id value, Policy policy) {
  const bool retains = (policy & ASSOC_COPY_NONATOMIC) == ASSOC_RETAIN_NONATOMIC;
  return retains && isa_of(value) == &_NSConcreteStackBlock ? policy | ASSOC_COPY_NONATOMIC
                                                            : policy;
}

/* The runtime ignores a set with an unknown policy, and programs that run on it must go on. */
static inline bool raises(assoc_status refusal) { return refusal != ASSOC_UNKNOWN_POLICY; }

extern bool has_made_clone LINK_NAME(has_made_clone);
static inline bool any_has_prototype(void) {
  return __atomic_load_n(&has_made_clone, __ATOMIC_RELAXED);
}
id prototype_of(id object) LINK_NAME(prototype_of);
void hook_clones(void) LINK_NAME(hook_clones);
