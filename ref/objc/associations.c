/* The three functions, on the store. */
#include "add_on.h"
#include "redirect.h"
#include "runtime_part.h"
#include "selectors.h"

#include <dlfcn.h>
#include <pthread.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED const char assoc_objc_version[] = ASSOC_VERSION;

assoc_store *associations;

/* The runtime's or Foundation's own three functions, if they came first in the search order. Then
 * they may already hold entries, which stay there until they are replaced or removed. */
static struct {
  void (*set)(id, const void *, id, Policy);
  id (*get)(id, const void *);
  void (*remove)(id);
} earlier;

static void (*runtime_dispose_class)(Class);

static void start(void);

/* Another constructor or a +load method may call in before this library's constructor has run. */
static inline void ensure_started(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (__builtin_expect(__atomic_load_n(&associations, __ATOMIC_ACQUIRE) == NULL, 0)) {
    pthread_once(&once, start);
  }
}

__attribute__((constructor)) static void start_at_load(void) { ensure_started(); }

static bool may_have_earlier_entries(id owner) {
  return earlier.get != NULL && suits_runtime(owner);
}

static id get_earlier(id owner, const void *key) {
  return may_have_earlier_entries(owner) ? earlier.get(owner, key) : NULL;
}

static void set(id owner, const void *key, id value, Policy policy) {
  ensure_started();
  const assoc_status status =
      assoc_set(associations, owner, canonical_key(key), value, policy_for(value, policy));
  if (status != ASSOC_OK) {
    if (raises(status)) {
      raise_refusal(status, owner, policy);
    }
  } else if (get_earlier(owner, key) != NULL) {
    earlier.set(owner, key, NULL, ASSOC_ASSIGN);
  }
}

/* Out of line, so that the usual get is a jump to the store. */
__attribute__((noinline)) static id get_anywhere(id owner, const void *key) {
  ensure_started();
  id found = NULL;
  for (; owner != NULL && found == NULL; owner = prototype_of(owner)) {
    found = assoc_get(associations, owner, canonical_key(key));
    found = found != NULL ? found : get_earlier(owner, key);
  }
  return found;
}

static id get(id owner, const void *key) {
  assoc_store *store = __atomic_load_n(&associations, __ATOMIC_ACQUIRE);
  if (__builtin_expect(store != NULL && earlier.get == NULL && !any_has_prototype(), 1) &&
      try_to_make_canonical(&key)) {
    return assoc_get(store, owner, key);
  }
  return get_anywhere(owner, key);
}

static void remove_all(id owner) {
  ensure_started();
  assoc_remove_all(associations, owner);
  if (may_have_earlier_entries(owner)) {
    earlier.remove(owner);
  }
}

/* The static names stay ours, even where the exported ones resolve to another library's. */
EXPORTED __attribute__((alias("set"))) __typeof__(set) objc_setAssociatedObject;
EXPORTED __attribute__((alias("get"))) __typeof__(get) objc_getAssociatedObject;
EXPORTED __attribute__((alias("remove_all"))) __typeof__(remove_all) objc_removeAssociatedObjects;

static void dispose_class(Class its_class) {
  if (its_class != NULL) {
    /* The metaclass's values may give the class new entries as they die. */
    do {
      assoc_dealloc(associations, its_class);
    } while (assoc_dealloc_and_report(associations, ((id)its_class)->isa));
  }
  runtime_dispose_class(its_class);
}

static assoc_store *make_store(void) {
  const assoc_host host = runtime_host();
  assoc_store *store = assoc_create(&host);
  if (store == NULL) {
    fail("out of memory");
  }
  return store;
}

static void start(void) {
  __atomic_store_n(&associations, make_store(), __ATOMIC_RELEASE);
  hook_selectors();
  hook_runtime();

  const void *first_get = dlsym(RTLD_DEFAULT, "objc_getAssociatedObject");
  const Redirection redirections[] = {
      REDIRECTION(objc_disposeClassPair, dispose_class, runtime_dispose_class),
      REDIRECTION(objc_setAssociatedObject, set, earlier.set),
      REDIRECTION(objc_removeAssociatedObjects, remove_all, earlier.remove),
      REDIRECTION(objc_getAssociatedObject, get, earlier.get),
      {NULL, NULL, NULL}};
  redirect(redirections);
  if ((const void *)earlier.get != first_get) {
    earlier.get = NULL;
  }
}
