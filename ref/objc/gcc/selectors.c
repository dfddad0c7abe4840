/* In GCC's runtime a selector has many addresses: one in each module that names it, and one for
 * each of its types. A key may be any address, even one that cannot be read, so it is never
 * inspected. Instead each selector's address is noted: at start-up if it exists by then, and
 * otherwise where it is made. */
#include "add_on.h"
#include "images.h"
#include "redirect.h"
#include "runtime_part.h"

#include <stdlib.h>

struct objc_selector {
  uintptr_t id;
  const char *types;
};

/* The start of what the compiler emits for each source file. */
typedef struct {
  unsigned long version;
  unsigned long size;
  const char *name;
  struct {
    unsigned long count;
    SEL selectors; /* It ends at a null id. */
  } *symbols;
} Module;

enum { MODULE_VERSION = 8 };

const char *sel_getName(SEL selector);
extern unsigned __objc_selector_max_index; /* NOLINT(*-reserved-identifier) */

/* The functions that ours stand in front of. */
static struct {
  void (*exec_class)(Module *);
  SEL (*register_name)(const char *);
  SEL (*get_uid)(const char *);
  SEL (*get_typed)(const char *);
  SEL (*register_typed)(const char *, const char *);
  SEL (*name_of_method)(void *);
  SEL *(*copy_typed_list)(const char *, unsigned *);
} runtime;

/* A selector's address owns one entry: its canonical address or, until that is needed, a mark. */
static assoc_store *selectors;
static char not_yet_known;

static void record(const void *selector, const void *canonical) {
  if (assoc_set(selectors, (void *)selector, NULL, (void *)canonical, ASSOC_ASSIGN) != ASSOC_OK) {
    fail("out of memory");
  }
}

static SEL note(SEL selector) {
  if (selector != NULL && assoc_get(selectors, selector, NULL) == NULL) {
    record(selector, &not_yet_known);
  }
  return selector;
}

const void *canonical_key(const void *key) {
  const void *canonical = assoc_get(selectors, key, NULL);
  if (canonical == &not_yet_known) {
    const char *name = sel_getName(key);
    if (name == NULL) {
      return key; /* The runtime has yet to load its module. */
    }
    canonical = runtime.register_name(name);
    record(key, canonical);
  }
  return canonical == NULL ? key : canonical;
}

static void note_module(const Module *module) {
  for (SEL each = module->symbols->selectors; each != NULL && each->id != 0; ++each) {
    note(each);
  }
}

static void exec_class(Module *module) {
  note_module(module); /* First, because loading the module runs its +load methods. */
  runtime.exec_class(module);
}

static SEL register_name(const char *name) { return note(runtime.register_name(name)); }
static SEL get_uid(const char *name) { return note(runtime.get_uid(name)); }
static SEL get_typed(const char *name) { return note(runtime.get_typed(name)); }
static SEL name_of_method(void *method) { return note(runtime.name_of_method(method)); }
static SEL register_typed(const char *name, const char *types) {
  return note(runtime.register_typed(name, types));
}

static SEL *copy_typed_list(const char *name, unsigned *count) {
  SEL *list = runtime.copy_typed_list(name, count);
  for (SEL *each = list; each != NULL && *each != NULL; ++each) {
    note(*each);
  }
  return list;
}

/* The runtime keeps its list of modules to itself, so each is recognised by its first words. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the visitor's type is fixed */
static void note_if_module(const Image *image, uintptr_t *word) {
  const Module *module = (const Module *)word;
  if (module->version == MODULE_VERSION && image_has(image, &module->symbols) &&
      module->size == sizeof *module && image_has(image, module->name) &&
      image_has(image, module->symbols) && image_has(image, &module->symbols->selectors) &&
      image_has(image, module->symbols->selectors)) {
    note_module(module);
  }
}

static void note_modules_of(const Image *image, void *context __attribute__((unused))) {
  for_each_data_word(image, false, note_if_module);
}

/* The runtime numbers its names from 1. A selector's id is that number, as a bucket of 32 and a
 * place in the bucket. */
static const char *name_with_number(unsigned number) {
  const union {
    struct {
      unsigned bucket : sizeof(uintptr_t) * 4;
      unsigned place : sizeof(uintptr_t) * 4;
    } parts;
    uintptr_t id;
  } encoded = {{number / 32, number % 32}};
  return sel_getName(&(struct objc_selector){encoded.id, NULL});
}

void hook_selectors(void) {
  selectors = make_store();
  const Redirection redirections[] = {
      REDIRECTION(sel_registerName, register_name, runtime.register_name),
      REDIRECTION(sel_getUid, get_uid, runtime.get_uid),
      REDIRECTION(sel_getTypedSelector, get_typed, runtime.get_typed),
      REDIRECTION(sel_registerTypedName, register_typed, runtime.register_typed),
      REDIRECTION(sel_copyTypedSelectorList, copy_typed_list, runtime.copy_typed_list),
      REDIRECTION(method_getName, name_of_method, runtime.name_of_method),
      REDIRECTION(__objc_exec_class, exec_class, runtime.exec_class),
      {NULL, NULL, NULL}};
  redirect(redirections);
  if (runtime.exec_class == NULL) {
    fail("the Objective-C runtime must be linked as a shared library");
  }

  for_each_image(note_modules_of, NULL);
  for (unsigned number = 1; number <= __objc_selector_max_index; ++number) {
    free((void *)copy_typed_list(name_with_number(number), NULL));
  }
}
