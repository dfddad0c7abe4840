/* In both runtimes a selector has many addresses: one in each module or image that names it, and
 * one for each of its types. A key may be any address, even one that cannot be read, so it is never
 * inspected. Instead each runtime's part notes the address of every selector. */
#pragma once

#include "link_name.h"
#include "runtime_api.h"

#include <stdbool.h>
#include <stdint.h>

struct objc_selector {
  uintptr_t id; /* The address of its name, until the runtime loads it and puts a number here. */
  const char *types;
};

/* One address of a selector. It is never freed, since neither runtime forgets a selector. */
typedef struct Alias {
  SEL address;
  SEL canonical; /* Null until it is first used as a key. */
  struct Alias *next;
} Alias;

/* A chained hash table, which only grows and so needs no lock. */
enum { ALIAS_BUCKETS = 1 << 15 };
extern Alias *aliases[ALIAS_BUCKETS] LINK_NAME(aliases);

static inline Alias **alias_bucket(const void *address) {
  return &aliases[(uintptr_t)address / sizeof(struct objc_selector) % ALIAS_BUCKETS];
}

/* Null unless a selector was noted at this address. */
static inline Alias *find_alias(const void *address) {
  Alias *each = __atomic_load_n(alias_bucket(address), __ATOMIC_ACQUIRE);
  while (each != NULL && each->address != address) {
    each = each->next;
  }
  return each;
}

/* Gives the selector back, which may be null. Stops the program if there is no memory. */
SEL note_selector(SEL selector) LINK_NAME(note_selector);
SEL resolve_alias(Alias *alias) LINK_NAME(resolve_alias);

/* Makes the key canonical, unless that needs a call to the runtime. Then it gives false. */
static inline bool try_to_make_canonical(const void **key) {
  const Alias *alias = find_alias(*key);
  if (__builtin_expect(alias == NULL, 1)) {
    return true;
  }
  SEL canonical = __atomic_load_n(&alias->canonical, __ATOMIC_RELAXED);
  if (__builtin_expect(canonical == NULL, 0)) {
    return false;
  }
  *key = canonical;
  return true;
}

/* One address for all that are the same selector; any other key as it is. */
static inline const void *canonical_key(const void *key) {
  return try_to_make_canonical(&key) ? key : resolve_alias(find_alias(key));
}

/* Each runtime's part gives this. It notes every selector, now and from now on. */
void hook_selectors(void) LINK_NAME(hook_selectors);
