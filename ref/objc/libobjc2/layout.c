#include "layout.h"

Class objc_allocateClassPair(Class superclass, const char *name, size_t extra_bytes);
bool class_addMethod(Class its_class, SEL selector, IMP method, const char *types);
id class_createInstance(Class its_class, size_t extra_bytes);
id objc_retain_fast_np(id object);

bool has_known_layout;

static void nothing(void) {}

void probe_layout(void) {
  /* Its class is never registered, so that no program sees it, and so it cannot be disposed of. */
  static id probe __attribute__((used));
  Class made = objc_allocateClassPair(NULL, "AssocProbe", 0);
  if (made != NULL) {
    class_addMethod(made, sel_registerName("_ARCCompliantRetainRelease"), nothing, "v@:");
    probe = class_createInstance(made, 0);
    has_known_layout = has_plain_count(probe) &&
                       (uintptr_t)count_of(probe) % _Alignof(max_align_t) == 0 &&
                       *count_of(probe) == 0 && *count_of(objc_retain_fast_np(probe)) == 1;
  }
}
