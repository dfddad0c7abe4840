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

/* Visits each word of the image's writable data that starts with a value from its file or, with
 * `zeroed`, each that starts as zero. */
void for_each_data_word(const Image *image, bool zeroed,
                        void (*visit)(const Image *image, uintptr_t *word))
    LINK_NAME(for_each_data_word);

/* Changes one word of the image at once, even on a read-only page. False if that is not allowed. */
bool overwrite(const Image *image, uintptr_t *word, uintptr_t value) LINK_NAME(overwrite);
