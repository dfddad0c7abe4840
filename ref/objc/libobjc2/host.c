/* libobjc2 has a function for each callback but copy. */
#include "add_on.h"
#include "runtime_part.h"

id objc_retain(id object);
id objc_retainBlock(id block);
id objc_autorelease(id object);
void objc_release(id object);

static SEL copy_selector;

/* Changes an ordinary count with one locked instruction, where the runtime uses two. That pays for
 * what the runtime's get and set leave out: protection from a racing set.
 *
 * False, with nothing changed, if the runtime must do it: as for the last release, a dying object,
 * or a race that was lost. */
static inline bool try_to_count(id object, int change) {
  if (!has_known_layout || !has_plain_count(object)) {
    return false;
  }
  uintptr_t seen = __atomic_load_n(count_of(object), __ATOMIC_RELAXED);
  const uintptr_t extra = seen & (UINTPTR_MAX >> 1);
  return extra < INT32_MAX / 2 && (change > 0 || extra > 0) &&
         __atomic_compare_exchange_n(count_of(object), &seen, seen + change, false,
                                     __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}

static void retain(void *context __attribute__((unused)), void *object) {
  if (!try_to_count(object, +1)) {
    objc_retain(object);
  }
}

static void release(void *context __attribute__((unused)), void *object) {
  if (!try_to_count(object, -1)) {
    objc_release(object);
  }
}

static void autorelease(void *context __attribute__((unused)), void *object) {
  objc_autorelease(object);
}

static void *copy(void *context __attribute__((unused)), void *object) {
  /* With no Foundation, a block answers no message. */
  return is_block(object) ? objc_retainBlock(object) : send_for_object(object, copy_selector);
}

assoc_host runtime_host(void) {
  probe_layout();
  copy_selector = sel_registerName("copy");
  return (assoc_host){
      .retain = retain, .release = release, .autorelease = autorelease, .copy = copy};
}
