/* GCC's runtime leaves reference counts to the objects, so each callback is a message. */
#include "add_on.h"

static SEL retain_selector, release_selector, autorelease_selector, copy_selector;

static void retain(void *context __attribute__((unused)), void *object) {
  send_for_object(object, retain_selector);
}

static void release(void *context __attribute__((unused)), void *object) {
  send_for_effect(object, release_selector);
}

static void autorelease(void *context __attribute__((unused)), void *object) {
  send_for_object(object, autorelease_selector);
}

static void *copy(void *context __attribute__((unused)), void *object) {
  return send_for_object(object, copy_selector);
}

assoc_host runtime_host(void) {
  retain_selector = sel_registerName("retain");
  release_selector = sel_registerName("release");
  autorelease_selector = sel_registerName("autorelease");
  copy_selector = sel_registerName("copy");
  return (assoc_host){
      .retain = retain, .release = release, .autorelease = autorelease, .copy = copy};
}
