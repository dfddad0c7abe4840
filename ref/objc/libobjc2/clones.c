/* A clone from object_clone_np inherits each entry of its prototype that it has not set itself. */
#include "add_on.h"
#include "redirect.h"
#include "runtime_part.h"

bool has_made_clone;

static char prototype_key;
static id (*runtime_clone)(id);
static id (*runtime_prototype_of)(id);

id prototype_of(id object) { return assoc_get(associations, object, &prototype_key); }

static id make_clone(id prototype) {
  id clone = runtime_clone(prototype);
  if (clone != prototype) { /* A small object is its own clone. */
    __atomic_store_n(&has_made_clone, true, __ATOMIC_RELAXED);
    /* A system entry, because the clone's methods live in its prototype, even after a remove. */
    const assoc_policy policy = ASSOC_SYSTEM | ASSOC_RETAIN_NONATOMIC;
    const assoc_status status = assoc_set(associations, clone, &prototype_key, prototype, policy);
    if (status != ASSOC_OK) {
      raise_refusal(status, clone, policy);
    }
  }
  return clone;
}

/* The runtime knows the prototypes of any clones that are older than this library. */
static id get_prototype(id object) {
  id prototype = prototype_of(object);
  return prototype != NULL ? prototype : runtime_prototype_of(object);
}

void hook_clones(void) {
  const Redirection redirections[] = {
      REDIRECTION(object_clone_np, make_clone, runtime_clone),
      REDIRECTION(object_getPrototype_np, get_prototype, runtime_prototype_of),
      {NULL, NULL, NULL}};
  redirect(redirections);
}
