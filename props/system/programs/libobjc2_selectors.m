// Under libassoc-objc2, a selector is one key. With LIBRARY defined, this file is a library that
// has its own addresses for it. The program loads one such library, the add-on, and another.
#import <objc/runtime.h>

#ifdef LIBRARY

@protocol Tagged
- (SEL)tag;
@end

SEL literal(void) { return @selector(tag); }
SEL sent_to(id<Tagged> object) { return [object tag]; }

#else

#include "check.h"

#include <dlfcn.h>

__attribute__((objc_root_class))
@interface Owner {
  Class isa;
}
@end
@implementation Owner
- (SEL)tag {
  return _cmd;
}
@end

static id owner;
static const void *key;

static BOOL is_an_alias(SEL selector) {
  return selector != key && objc_getAssociatedObject(owner, selector) == owner;
}

int main(int count, char **arguments) {
  void *early = dlopen(arguments[1], RTLD_LAZY);
  dlopen(arguments[2], RTLD_LAZY);
  void *libraries[] = {early, dlopen(arguments[3], RTLD_LAZY)};

  Class its_class = objc_getClass("Owner");
  owner = class_createInstance(its_class, 0);
  key = @selector(tag);
  objc_setAssociatedObject(owner, key, owner, OBJC_ASSOCIATION_ASSIGN);
  CHECK(is_an_alias([owner tag]));
  CHECK(is_an_alias(sel_registerTypedName_np("tag", "i16@0:8")));
  class_addMethod(object_getClass(its_class), @selector(tag), (IMP)main, "d16@0:8");
  CHECK(is_an_alias(method_getName(class_getClassMethod(its_class, @selector(tag)))));
  CHECK(objc_getAssociatedObject(owner, sel_registerName("tag")) == owner);

  for (int index = 0; index < 2; ++index) {
    CHECK(is_an_alias(((SEL(*)(void))dlsym(libraries[index], "literal"))()));
    CHECK(is_an_alias(((SEL(*)(id))dlsym(libraries[index], "sent_to"))(owner)));
  }

  // The same bytes at another address are not the selector.
  static void *twin[2];
  __builtin_memcpy(twin, key, sizeof twin);
  CHECK(objc_getAssociatedObject(owner, twin) == nil);
  CHECK(objc_getAssociatedObject(owner, @selector(other)) == nil);
  printf("%d checks\n", checks);
  return 0;
}

#endif
