/* Hears of each object's death, after its ivar destructors and before its memory is freed.
 *
 * object_dispose does both with nothing in between. So ours runs the destructors itself, and then
 * frees the object, or hands the runtime one whose class has no destructor. */
#include "add_on.h"
#include "redirect.h"
#include "runtime_part.h"

#include <stdlib.h>

static struct objc_class class_with_no_destructor;
static SEL destruct_selector;
static id (*runtime_dispose)(id);
static bool (*runtime_delete_weak_refs)(id);

static void run_destructors(id object) {
  Destructor previous = NULL;
  for (Class each = object->isa; each != NULL;) {
    const Destructor destructor = each->destructor;
    each = each->superclass; /* First, since a hidden class's destructor frees that class. */
    /* A clone's hidden class has its prototype's as a superclass, with the same destructor. Running
     * it twice would free them both. */
    if (destructor != NULL && destructor != previous) {
      destructor(object, destruct_selector);
      previous = destructor;
    }
  }
}

static id dispose(id object) {
  run_destructors(object);
  assoc_dealloc(associations, object);
  if (has_known_layout) { /* This wins back about half of what every object pays for the lookup. */
    free(count_of(object));
    return NULL;
  }
  object->isa = &class_with_no_destructor;
  return runtime_dispose(object);
}

/* A block never reaches object_dispose. This is the last call before it is freed. */
static bool delete_weak_refs(id object) {
  const bool result = runtime_delete_weak_refs(object);
  if (isa_of(object) == &_NSConcreteMallocBlock) {
    assoc_dealloc(associations, object);
  }
  return result;
}

void hook_runtime(void) {
  destruct_selector = sel_registerName(".cxx_destruct");
  const Redirection redirections[] = {
      REDIRECTION(object_dispose, dispose, runtime_dispose),
      REDIRECTION(objc_delete_weak_refs, delete_weak_refs, runtime_delete_weak_refs),
      {NULL, NULL, NULL}};
  redirect(redirections);
  hook_clones();
}
