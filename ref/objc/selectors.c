/* In GCC's runtime a selector has many addresses: one in each module that names it, and one for
 * each of its types. A key may be any address, even one that cannot be read, so it is never
 * inspected. Instead each selector's address is noted where it is made. */
#include "internal.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* The start of what the compiler emits for each source file: version 8 of the runtime's ABI. */
struct module {
  unsigned long version;
  unsigned long size;
  const char *name;
  struct {
    unsigned long count;
    struct module_selector {
      const void *id;
      const char *types;
    } *selectors; /* It ends at a null id. */
  } *symbols;
};

/* A selector's address owns one entry: its canonical address, or this until that is first needed.
 */
static assoc_store *selectors;
static char not_yet_known;

static void make_selectors(void) { selectors = make_store(); }

static void record(const void *selector, const void *canonical) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_selectors);
  if (assoc_set(selectors, (void *)selector, NULL, (void *)canonical, ASSOC_ASSIGN) != ASSOC_OK) {
    (void)fputs("libassoc-objc: out of memory\n", stderr);
    abort();
  }
}

static SEL note(SEL selector) {
  if (selector != NULL && (selectors == NULL || assoc_get(selectors, selector, NULL) == NULL)) {
    record(selector, &not_yet_known);
  }
  return selector;
}

const void *canonical_key(const void *key) {
  const void *canonical = assoc_get(selectors, key, NULL);
  if (canonical == &not_yet_known) {
    canonical = sel_registerName(sel_getName(key));
    record(key, canonical);
  }
  return canonical == NULL ? key : canonical;
}

void __objc_exec_class(struct module *module) { /* NOLINT(*-reserved-identifier, *-naming) */
  ASSOC_NEXT(__objc_exec_class)
  /* First, because loading the module runs its +load methods. */
  for (const struct module_selector *each = module->symbols->selectors;
       each != NULL && each->id != NULL; ++each) {
    note((SEL)each);
  }
  next(module);
  hook_finalize_early();
}

/* The functions that give out a selector which the runtime made. */
#define ASSOC_NOTE_RESULT(function, parameters, arguments)                                         \
  SEL function parameters {                                                                        \
    ASSOC_NEXT(function)                                                                           \
    return note(next arguments); /* NOLINT(bugprone-macro-parentheses) */                          \
  }
ASSOC_NOTE_RESULT(sel_registerName, (const char *name), (name))
ASSOC_NOTE_RESULT(sel_getUid, (const char *name), (name))
ASSOC_NOTE_RESULT(sel_getTypedSelector, (const char *name), (name))
ASSOC_NOTE_RESULT(sel_registerTypedName, (const char *name, const char *type), (name, type))
ASSOC_NOTE_RESULT(method_getName, (Method method), (method))

SEL *sel_copyTypedSelectorList(const char *name, unsigned int *numberOfReturnedSelectors) {
  ASSOC_NEXT(sel_copyTypedSelectorList)
  SEL *list = next(name, numberOfReturnedSelectors);
  for (SEL *each = list; each != NULL && *each != NULL; ++each) {
    note(*each);
  }
  return list;
}
