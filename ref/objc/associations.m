// The three functions, on the store.
#include "internal.h"

#import <Foundation/Foundation.h>

#include <pthread.h>

static void retain(void *context __attribute__((unused)), void *object) { [(id)object retain]; }
static void release(void *context __attribute__((unused)), void *object) { [(id)object release]; }
static void autorelease(void *context __attribute__((unused)), void *object) {
  [(id)object autorelease];
}
static void *copy(void *context __attribute__((unused)), void *object) { return [(id)object copy]; }

assoc_store *make_store(void) {
  const assoc_host host = {
      .retain = retain, .release = release, .autorelease = autorelease, .copy = copy};
  assoc_store *store = assoc_create(&host);
  if (store == NULL) {
    perror("libassoc-objc");
    abort();
  }
  return store;
}

static assoc_store *shared;

static void make_shared(void) { __atomic_store_n(&shared, make_store(), __ATOMIC_RELEASE); }

assoc_store *associations(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (__atomic_load_n(&shared, __ATOMIC_ACQUIRE) == NULL) {
    pthread_once(&once, make_shared);
  }
  return shared;
}

void objc_setAssociatedObject(id object, const void *key, id value, objc_AssociationPolicy policy) {
  const assoc_status status = assoc_set(associations(), object, canonical_key(key), value, policy);
  if (status != ASSOC_OK) {
    [NSException
         raise:status == ASSOC_OUT_OF_MEMORY ? NSMallocException : NSInvalidArgumentException
        format:@"objc_setAssociatedObject on %s with policy %#lx: %s",
               object == nil ? "nil" : object_getClassName(object), (unsigned long)policy,
               assoc_describe(status)];
  }
}

id objc_getAssociatedObject(id object, const void *key) {
  return assoc_get(associations(), object, canonical_key(key));
}

void objc_removeAssociatedObjects(id object) { assoc_remove_all(associations(), object); }
