/* A call to another image goes through a slot that the loader fills from the symbol table of the
 * image that defines the function. Changing that symbol redirects the slots that are filled from
 * now on. Those that are filled already are found through their relocations. */
#include "redirect.h"

#include "add_on.h"
#include "images.h"

#include <dlfcn.h>
#include <string.h>

typedef ElfW(Sym) Symbol;

typedef struct {
  uint32_t first;
  uint32_t end;
} SymbolRange;

/* The symbols that might have this name: its chain in the GNU hash table, or else all of them. */
static SymbolRange candidates_for(const Image *image, const char *name) {
  const uint32_t *table = dynamic_table(image, DT_GNU_HASH);
  if (table == NULL) {
    const uint32_t *old_table = dynamic_table(image, DT_HASH);
    return (SymbolRange){0, old_table == NULL ? 0 : old_table[1]};
  }
  const uint32_t bucket_count = table[0];
  const uint32_t first_hashed = table[1];
  const uint32_t filter_words = table[2];
  const uint32_t *buckets = (const uint32_t *)((const uintptr_t *)&table[4] + filter_words);
  const uint32_t *chains = buckets + bucket_count;
  uint32_t hash = 5381;
  for (; *name != '\0'; ++name) {
    hash = hash * 33 + (unsigned char)*name;
  }
  const uint32_t first = bucket_count == 0 ? 0 : buckets[hash % bucket_count];
  if (first == 0) {
    return (SymbolRange){0, 0};
  }
  uint32_t last = first;
  while ((chains[last - first_hashed] & 1) == 0) {
    ++last;
  }
  return (SymbolRange){first, last + 1};
}

typedef struct {
  const char *name;
  Image image;
  Symbol *symbol;
} Definition;

/* Keeps the last one, since any before it belongs to a library that is standing in front too. */
static void find_definition(const Image *image, void *context) {
  Definition *definition = context;
  if (image_has(image, (const void *)redirect)) {
    return;
  }
  Symbol *symbols = dynamic_table(image, DT_SYMTAB);
  const char *names = dynamic_table(image, DT_STRTAB);
  const SymbolRange range = candidates_for(image, definition->name);
  for (uint32_t index = range.first; index < range.end; ++index) {
    if (symbols[index].st_shndx != SHN_UNDEF &&
        strcmp(names + symbols[index].st_name, definition->name) == 0) {
      definition->image = *image;
      definition->symbol = &symbols[index];
    }
  }
}

static void overwrite_or_fail(const Image *image, uintptr_t *word, uintptr_t value) {
  if (!overwrite(image, word, value)) {
    fail("this system does not let it stand in front of the Objective-C runtime");
  }
}

static uintptr_t original_of(const Redirection *redirection) {
  uintptr_t address = 0;
  memcpy(&address, redirection->original, sizeof address);
  return address;
}

static void redirect_slots_in(const Image *image, intptr_t table_tag, intptr_t size_tag,
                              bool has_addends, const Redirection *list) {
  const char *table = dynamic_table(image, table_tag);
  const size_t size = table == NULL ? 0 : dynamic_value(image, size_tag);
  const size_t step = has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
  for (size_t offset = 0; offset < size; offset += step) {
    const ElfW(Rel) *relocation = (const void *)(table + offset);
    const bool names_symbol = relocation->r_info >> (sizeof(uintptr_t) == 8 ? 32 : 8) != 0;
    uintptr_t *slot = (uintptr_t *)(image->dlpi_addr + relocation->r_offset);
    if (!names_symbol || (uintptr_t)slot % sizeof *slot != 0) {
      continue;
    }
    for (const Redirection *each = list; each->name != NULL; ++each) {
      if (*slot != 0 && *slot == original_of(each)) {
        overwrite_or_fail(image, slot, (uintptr_t)each->replacement);
      }
    }
  }
}

static void redirect_slots(const Image *image, void *list) {
  redirect_slots_in(image, DT_REL, DT_RELSZ, false, list);
  redirect_slots_in(image, DT_RELA, DT_RELASZ, true, list);
  redirect_slots_in(image, DT_JMPREL, DT_PLTRELSZ, dynamic_value(image, DT_PLTREL) == DT_RELA,
                    list);
}

/* Other images are about to point into this one, so closing a plug-in must not unload it. */
static void stay_loaded(void) {
  Dl_info self;
  if (dladdr((const void *)redirect, &self) != 0) {
    (void)dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    (void)dlerror(); /* It fails for the program itself, which needs no help. */
  }
}

void redirect(const Redirection *list) {
  stay_loaded();
  for (const Redirection *each = list; each->name != NULL; ++each) {
    Definition found = {.name = each->name};
    for_each_image(find_definition, &found);
    if (found.symbol != NULL) {
      const uintptr_t base = found.image.dlpi_addr;
      const uintptr_t original = base + found.symbol->st_value;
      memcpy(each->original, &original, sizeof original);
      overwrite_or_fail(&found.image, (uintptr_t *)&found.symbol->st_value,
                        (uintptr_t)each->replacement - base);
    }
  }
  for_each_image(redirect_slots, (void *)list);
}
