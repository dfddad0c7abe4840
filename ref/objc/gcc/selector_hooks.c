/* Notes the selectors of GCC's runtime: at start-up if they exist by then, and otherwise where they
 * are made. */
#include "add_on.h"
#include "images.h"
#include "redirect.h"
#include "selectors.h"

#include <stdlib.h>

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

static void note_module(const Module *module) {
  for (SEL each = module->symbols->selectors; each != NULL && each->id != 0; ++each) {
    note_selector(each);
  }
}

static void exec_class(Module *module) {
  note_module(module); /* First, because loading the module runs its +load methods. */
  runtime.exec_class(module);
}

static SEL register_name(const char *name) { return note_selector(runtime.register_name(name)); }
static SEL get_uid(const char *name) { return note_selector(runtime.get_uid(name)); }
static SEL get_typed(const char *name) { return note_selector(runtime.get_typed(name)); }
static SEL name_of_method(void *method) { return note_selector(runtime.name_of_method(method)); }
static SEL register_typed(const char *name, const char *types) {
  return note_selector(runtime.register_typed(name, types));
}

static SEL *copy_typed_list(const char *name, unsigned *count) {
  SEL *list = runtime.copy_typed_list(name, count);
  for (SEL *each = list; each != NULL && *each != NULL; ++each) {
    note_selector(*each);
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
