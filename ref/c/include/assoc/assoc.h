/* Associated objects for any reference-counted object system. SPEC.md gives the behaviour.
 *
 * Threads:    every call but assoc_destroy is thread-safe.
 * Ownership:  arguments are borrowed, and the caller keeps them alive during the call. A value that
 *             a call gives is borrowed too: from the entry or, under an atomic policy, from the
 *             host's autorelease pool. Only assoc_get_retained gives a reference of its own.
 * Errors:     with any status but ASSOC_OK, no entry has changed. An exception from a callback
 *             passes through with no lock held, except in assoc_destroy, which discards it.
 * Keys:       only the address counts, and any address will do. */
#ifndef ASSOC_ASSOC_H
#define ASSOC_ASSOC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ASSOC_API __attribute__((visibility("default")))

typedef struct assoc_store assoc_store;

/* Zero it, and then fill in what you have. No callback is given a null object.
 *
 * Each runs with no lock held, so it may take locks of its own, call the store, or throw. */
typedef struct assoc_host {
  void *context;
  void (*retain)(void *context, void *object);
  void (*release)(void *context, void *object);

  /* Optional. Without it ASSOC_RETAIN and ASSOC_COPY are refused: use assoc_get_retained. */
  void (*autorelease)(void *context, void *object);
  /* Optional. Gives a reference that the caller owns, or null. Without it the copy policies are
   * refused. */
  void *(*copy)(void *context, void *object);
  /* Optional. Sets the owner's has-associations flag, before each set stores a value. A host may
   * skip assoc_remove_all and assoc_dealloc for an owner without it. */
  void (*mark)(void *context, void *owner);
  /* Optional. Runs after an owner with no entries gains one. */
  void (*notice)(void *context, void *owner);
  /* Optional. Nonzero refuses every set on this owner. */
  int (*forbids)(void *context, void *owner);

  /* Room for later callbacks, so that the size never changes. */
  void (*reserved[8])(void);
} assoc_host;

/* Apple's numbers. */
typedef uintptr_t assoc_policy;
enum {
  ASSOC_ASSIGN = 0,
  ASSOC_RETAIN_NONATOMIC = 1,
  ASSOC_COPY_NONATOMIC = 3,
  ASSOC_RETAIN = 0x301,
  ASSOC_COPY = 0x303,
  /* Added to a policy: the entry survives assoc_remove_all, and is released last at dealloc. */
  ASSOC_SYSTEM = 0x10000
};

typedef enum assoc_status {
  ASSOC_OK,
  ASSOC_NIL_OWNER,
  ASSOC_FORBIDDEN,
  ASSOC_UNKNOWN_POLICY,
  ASSOC_OUT_OF_MEMORY,
  ASSOC_MISMATCH
} assoc_status;

/* Copies the host. Null, with errno set, if `retain` or `release` is missing or a reserved
 * callback is present (EINVAL), or if there is no memory (ENOMEM). */
ASSOC_API assoc_store *assoc_create(const assoc_host *host);
/* Releases every value that is still held. Null is ignored. */
ASSOC_API void assoc_destroy(assoc_store *store);

/* Gives the key a value or, with null, erases it. */
ASSOC_API assoc_status assoc_set(assoc_store *store, void *owner, const void *key, void *value,
                                 assoc_policy policy);
/* Null if the key has no value. */
ASSOC_API void *assoc_get(assoc_store *store, const void *owner, const void *key);
/* A new reference to the value, which the caller releases. It is safe against racing sets under
 * every policy that holds a reference. Null if the key has no value, or only an assigned one. */
ASSOC_API void *assoc_get_retained(assoc_store *store, const void *owner, const void *key);
/* Erases all of an owner's entries but the system ones. */
ASSOC_API void assoc_remove_all(assoc_store *store, void *owner);
/* Call this as an owner dies: after its destructors, and before its memory is freed. */
ASSOC_API void assoc_dealloc(assoc_store *store, void *owner);
/* The same, and gives nonzero if any value was released. */
ASSOC_API int assoc_dealloc_and_report(assoc_store *store, void *owner);

/* Sets only if the key's value is `expected`, which is null for none; else ASSOC_MISMATCH. */
ASSOC_API assoc_status assoc_compare_and_set(assoc_store *store, void *owner, const void *key,
                                             const void *expected, void *value,
                                             assoc_policy policy);
/* Gets the key's value into *result, first setting it from make(context) if it has none. Racing
 * callers may each make one, and all get the same. `make` gives null, or a reference that this call
 * releases. ASSOC_ASSIGN is refused, since nothing would keep the new value alive. */
ASSOC_API assoc_status assoc_get_or_create(assoc_store *store, void *owner, const void *key,
                                           assoc_policy policy, void *(*make)(void *context),
                                           void *context, void **result);
/* Writes the keys that have a value at one instant, system entries aside, in no fixed order. Gives
 * their number, which may be more than `capacity`. */
ASSOC_API size_t assoc_keys(assoc_store *store, const void *owner, const void **keys,
                            size_t capacity);

typedef void (*assoc_visitor)(void *context, void *owner, const void *key, void *value,
                              assoc_policy policy);
/* Calls the visitor for each of the owner's entries that has a value, system ones included, in no
 * fixed order. It makes no host call, and the values are lent. The visitor runs on a copy with no
 * lock held, so it may use the store. The copy needs memory only past 64 entries. */
ASSOC_API assoc_status assoc_visit(assoc_store *store, void *owner, assoc_visitor visitor,
                                   void *context);
/* The same for the whole store. A collector may call it while other threads are stopped inside the
 * store. If they run, each owner is seen at one instant. */
ASSOC_API assoc_status assoc_visit_all(assoc_store *store, assoc_visitor visitor, void *context);

/* Gives back the memory that is kept for a store that is filled and drained again and again. */
ASSOC_API void assoc_trim(assoc_store *store);

/* A static sentence fragment, such as "out of memory". */
ASSOC_API const char *assoc_describe(assoc_status status);

#ifdef __cplusplus
}
#endif

#endif
