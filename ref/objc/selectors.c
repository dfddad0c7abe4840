#include "selectors.h"

#include "add_on.h"

#include <stdlib.h>

Alias *aliases[ALIAS_BUCKETS];

/* Racing threads may each add the same address, and both aliases resolve alike. */
SEL note_selector(SEL selector) {
  if (selector == NULL || find_alias(selector) != NULL) {
    return selector;
  }
  Alias *alias = malloc(sizeof *alias);
  if (alias == NULL) {
    fail("out of memory");
  }
  *alias = (Alias){.address = selector};
  while (!__atomic_compare_exchange_n(alias_bucket(selector), &alias->next, alias, false,
                                      __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
  }
  return selector;
}

SEL resolve_alias(Alias *alias) {
  const char *name = sel_getName(alias->address);
  if (name == NULL || *name == '\0') {
    return alias->address; /* The runtime has yet to load it. */
  }
  SEL canonical = sel_registerName(name);
  __atomic_store_n(&alias->canonical, canonical, __ATOMIC_RELAXED);
  return canonical;
}
