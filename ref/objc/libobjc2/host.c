/* libobjc2 has a function for each callback but copy. */
#include "add_on.h"
#include "counts.h"
#include "runtime_part.h"

id objc_retain(id object);
id objc_retainBlock(id block);
id objc_autorelease(id object);
void objc_release(id object);

static SEL copy_selector;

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
  probe_counts();
  copy_selector = sel_registerName("copy");
  return (assoc_host){
      .retain = retain, .release = release, .autorelease = autorelease, .copy = copy};
}
