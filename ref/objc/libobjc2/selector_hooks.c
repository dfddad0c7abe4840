/* Notes libobjc2's selectors: those of each image, and the typed ones that are made at run time.
 * An untyped one that is made at run time is already the canonical address for its name. */
#include "add_on.h"
#include "images.h"
#include "redirect.h"
#include "selectors.h"

typedef struct {
  const void *begin;
  const void *end;
} Section;

/* What clang emits for each image, under version 2 of the GNUstep ABI. No section is empty. */
typedef struct {
  uint64_t version;    /* 0, and all ones once the runtime has loaded the image. */
  Section sections[8]; /* The first has the selectors. */
} Contents;

/* The functions that ours stand in front of. */
static struct {
  void (*load)(Contents *);
  SEL (*register_typed)(const char *, const char *);
  SEL (*name_of_method)(void *);
} runtime;

static void note_contents(const Contents *contents) {
  for (SEL each = contents->sections[0].begin; each < (SEL)contents->sections[0].end; ++each) {
    if (each->id != 0) {
      note_selector(each);
    }
  }
}

static void load(Contents *contents) {
  if (contents->version == 0) {
    note_contents(contents); /* First, because loading the image runs its +load methods. */
  }
  runtime.load(contents);
}

static SEL name_of_method(void *method) { return note_selector(runtime.name_of_method(method)); }
static SEL register_typed(const char *name, const char *types) {
  return note_selector(runtime.register_typed(name, types));
}

static bool is_section_of(const Image *image, Section section) {
  const Segment *segment = segment_at(image, PT_LOAD, (uintptr_t)section.begin);
  return segment != NULL && (segment->p_flags & PF_W) != 0 && section.begin < section.end &&
         segment == segment_at(image, PT_LOAD, (uintptr_t)section.end - 1);
}

/* A list of classes can look like a list of sections, but a class starts with an address. */
static bool has_loaded_selectors(const Image *image, Section section) {
  const uintptr_t most_selectors = 1 << 22;
  SEL each = section.begin;
  while (each + 1 <= (SEL)section.end && each->id < most_selectors &&
         (each->types == NULL || image_has(image, each->types))) {
    ++each;
  }
  return each == section.end;
}

/* The runtime keeps no list of what it has loaded, so the contents are recognised by shape. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the visitor's type is fixed */
static void note_if_contents(const Image *image, uintptr_t *word) {
  const Contents *contents = (const Contents *)word;
  bool fits = (*word == 0 || *word == UINTPTR_MAX) &&
              is_section_of(image, (Section){contents, contents + 1});
  for (size_t index = 0; fits && index < sizeof contents->sections / sizeof(Section); ++index) {
    fits = is_section_of(image, contents->sections[index]);
  }
  if (fits && has_loaded_selectors(image, contents->sections[0])) {
    note_contents(contents);
  }
}

static void note_if_loaded(const Image *image, void *context __attribute__((unused))) {
  if (image_mentions(image, "__objc_load")) {
    for_each_data_word(image, false, note_if_contents);
  }
}

void hook_selectors(void) {
  const Redirection redirections[] = {
      REDIRECTION(__objc_load, load, runtime.load),
      REDIRECTION(sel_registerTypedName_np, register_typed, runtime.register_typed),
      REDIRECTION(method_getName, name_of_method, runtime.name_of_method),
      {NULL, NULL, NULL}};
  redirect(redirections);
  for_each_image(note_if_loaded, NULL);
}
