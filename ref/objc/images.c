#include "images.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
  void (*visit)(const Image *, void *);
  void *context;
} Visitor;

static int visit_image(Image *image, size_t size __attribute__((unused)), void *context) {
  const Visitor *visitor = context;
  visitor->visit(image, visitor->context);
  return 0;
}

void for_each_image(void (*visit)(const Image *image, void *context), void *context) {
  Visitor visitor = {visit, context};
  dl_iterate_phdr(visit_image, &visitor);
}

const Segment *segment_at(const Image *image, uint32_t type, uintptr_t address) {
  for (const Segment *each = image->dlpi_phdr; each < image->dlpi_phdr + image->dlpi_phnum;
       ++each) {
    if (each->p_type == type && address - image->dlpi_addr - each->p_vaddr < each->p_memsz) {
      return each;
    }
  }
  return NULL;
}

uintptr_t dynamic_value(const Image *image, intptr_t tag) {
  for (const Segment *each = image->dlpi_phdr; each < image->dlpi_phdr + image->dlpi_phnum;
       ++each) {
    if (each->p_type == PT_DYNAMIC) {
      const ElfW(Dyn) *entry = (const void *)(image->dlpi_addr + each->p_vaddr);
      while (entry->d_tag != tag && entry->d_tag != DT_NULL) {
        ++entry;
      }
      return entry->d_tag == tag ? entry->d_un.d_val : 0;
    }
  }
  return 0;
}

/* Some loaders add the image's base to these entries, and some do not. */
void *dynamic_table(const Image *image, intptr_t tag) {
  const uintptr_t value = dynamic_value(image, tag);
  return (void *)(value == 0 || image_has(image, (void *)value) ? value : image->dlpi_addr + value);
}

bool image_mentions(const Image *image, const char *symbol) {
  const char *names = dynamic_table(image, DT_STRTAB);
  return names != NULL &&
         memmem(names, dynamic_value(image, DT_STRSZ), symbol, strlen(symbol) + 1) != NULL;
}

void for_each_data_word(const Image *image, bool zeroed,
                        void (*visit)(const Image *image, uintptr_t *word)) {
  const uintptr_t size = sizeof(uintptr_t);
  for (const Segment *each = image->dlpi_phdr; each < image->dlpi_phdr + image->dlpi_phnum;
       ++each) {
    if (each->p_type == PT_LOAD && (each->p_flags & PF_W) != 0) {
      const uintptr_t start = image->dlpi_addr + each->p_vaddr;
      const uintptr_t first = start + (zeroed ? each->p_filesz : 0);
      const uintptr_t end = start + (zeroed ? each->p_memsz : each->p_filesz);
      for (uintptr_t word = (first + size - 1) / size * size; word + size <= end; word += size) {
        visit(image, (uintptr_t *)word);
      }
    }
  }
}

bool overwrite(const Image *image, uintptr_t *word, uintptr_t value) {
  const uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
  const uintptr_t page = (uintptr_t)word / page_size * page_size;
  const uint32_t flags = segment_at(image, PT_LOAD, (uintptr_t)word)->p_flags;
  /* The loader protects a relocated page only if the range goes on to that page's end. */
  const bool is_writable =
      (flags & PF_W) != 0 && segment_at(image, PT_GNU_RELRO, page + page_size - 1) == NULL;
  const int usual = PROT_READ | ((flags & PF_X) != 0 ? PROT_EXEC : 0);
  if (!is_writable && mprotect((void *)page, page_size, usual | PROT_WRITE) != 0) {
    return false;
  }
  __atomic_store_n(word, value, __ATOMIC_RELEASE);
  return is_writable || mprotect((void *)page, page_size, usual) == 0;
}
