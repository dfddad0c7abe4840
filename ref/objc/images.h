/* The loaded ELF images: the program and its shared libraries. */
#pragma once

#include "link_name.h"

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct dl_phdr_info Image;
typedef ElfW(Phdr) Segment;

/* Visits them in the order in which they were loaded. */
void for_each_image(void (*visit)(const Image *image, void *context), void *context)
    LINK_NAME(for_each_image);

/* The image's segment of this type that has the address, or null. */
const Segment *segment_at(const Image *image, uint32_t type, uintptr_t address)
    LINK_NAME(segment_at);

static inline bool image_has(const Image *image, const void *address) {
  return segment_at(image, PT_LOAD, (uintptr_t)address) != NULL;
}

/* The value of an entry in the image's dynamic section, or 0. */
uintptr_t dynamic_value(const Image *image, intptr_t tag) LINK_NAME(dynamic_value);
/* The table that such an entry points to, or null. */
void *dynamic_table(const Image *image, intptr_t tag) LINK_NAME(dynamic_table);
/* True of every image that imports or exports the symbol, and of few others. */
bool image_mentions(const Image *image, const char *symbol) LINK_NAME(image_mentions);

/* Visits each word of the image's writable data that starts with a value from its file or, with
 * `zeroed`, each that starts as zero. */
void for_each_data_word(const Image *image, bool zeroed,
                        void (*visit)(const Image *image, uintptr_t *word))
    LINK_NAME(for_each_data_word);

/* Changes one word of the image at once, even on a read-only page. False if that is not allowed. */
bool overwrite(const Image *image, uintptr_t *word, uintptr_t value) LINK_NAME(overwrite);
