/* Hears of each object's death, after its ivar destructors and before its memory is freed.
 *
 * NSDeallocateObject, where every Foundation object but a pool ends, runs the destructors through a
 * pointer to -[NSObject finalize] that +[NSObject initialize] saves in a static variable. That
 * variable is replaced. The method is not, so a program that sends finalize itself loses nothing.
 */
#include "add_on.h"
#include "images.h"
#include "redirect.h"
#include "runtime_part.h"

typedef void (*Plain)(id, SEL);
typedef struct objc_method *Method;

Method class_getInstanceMethod(Class its_class, SEL selector);
IMP method_getImplementation(Method method);
IMP method_setImplementation(Method method, IMP implementation);
void NSDeallocateObject(id object);

static Plain run_destructors;
static Plain recycle_pool;
static id (*runtime_dispose)(id);

static void finalize(id object, SEL selector) {
  run_destructors(object, selector);
  assoc_dealloc(associations, object);
}

static void replace_if_saved_finalize(const Image *image, uintptr_t *word) {
  if (*word == (uintptr_t)run_destructors && word != (uintptr_t *)&run_destructors) {
    overwrite(image, word, (uintptr_t)finalize);
  }
}

static void replace_saved_finalize(const Image *image, void *context __attribute__((unused))) {
  if (image_has(image, (const void *)run_destructors)) {
    for_each_data_word(image, true, replace_if_saved_finalize);
  }
}

/* Pools are kept for reuse. Emptying one may give it new entries, hence the second pass. */
static void dealloc_pool(id pool, SEL selector) {
  assoc_dealloc(associations, pool);
  recycle_pool(pool, selector);
  assoc_dealloc(associations, pool);
}

/* For objects from class_createInstance. */
static id dispose(id object) {
  assoc_dealloc(associations, object);
  return runtime_dispose(object);
}

/* Better to stop now than to leak silently under a Foundation that works another way. */
static void check_that_deaths_are_heard(id root) {
  id owner = send_for_object(root, sel_registerName("alloc"));
  assoc_set(associations, owner, NULL, root, ASSOC_ASSIGN);
  NSDeallocateObject(owner);
  if (assoc_get(associations, owner, NULL) != NULL) {
    fail("this Foundation does not tell of its objects' deaths, or the process already has "
         "another copy of this library");
  }
}

void hook_runtime(void) {
  Class root = objc_lookUpClass("NSObject");
  if (root == NULL) {
    fail("GNUstep Base must be linked as a shared library");
  }
  send_for_object((id)root, sel_registerName("class")); /* This runs +initialize. */
  run_destructors =
      (Plain)method_getImplementation(class_getInstanceMethod(root, sel_registerName("finalize")));
  for_each_image(replace_saved_finalize, NULL);
  check_that_deaths_are_heard((id)root);

  Method pool_dealloc =
      class_getInstanceMethod(objc_lookUpClass("NSAutoreleasePool"), sel_registerName("dealloc"));
  recycle_pool = (Plain)method_getImplementation(pool_dealloc);
  method_setImplementation(pool_dealloc, (IMP)dealloc_pool);

  const Redirection redirections[] = {REDIRECTION(object_dispose, dispose, runtime_dispose),
                                      {NULL, NULL, NULL}};
  redirect(redirections);
}
