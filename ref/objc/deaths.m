// Hears of each object's death, after its ivar destructors and before its memory is freed.
//
// NSDeallocateObject, where every Foundation object but a pool ends, runs the destructors through a
// pointer to -[NSObject finalize] that +[NSObject initialize] saves. So that method is replaced for
// just long enough to be saved, and a program that sends finalize itself loses nothing.
#include "internal.h"

#import <Foundation/Foundation.h>

typedef void (*Plain)(id, SEL);

static Plain run_destructors;
static Plain recycle_pool;
static Method finalize_method;
static assoc_store *store;

static void finalize(id object, SEL selector) {
  run_destructors(object, selector);
  assoc_dealloc(store, object);
}

void hook_finalize_early(void) {
  Class root = finalize_method == NULL ? objc_lookUpClass("NSObject") : Nil;
  if (root != Nil) {
    store = associations();
    finalize_method = class_getInstanceMethod(root, sel_registerName("finalize"));
    run_destructors = (Plain)method_setImplementation(finalize_method, (IMP)finalize);
  }
}

// Pools are kept for reuse. Emptying one may give it new entries, hence the second pass.
static void dealloc_pool(id pool, SEL selector) {
  assoc_dealloc(store, pool);
  recycle_pool(pool, selector);
  assoc_dealloc(store, pool);
}

// For objects from class_createInstance.
id object_dispose(id object) {
  ASSOC_NEXT(object_dispose)
  assoc_dealloc(associations(), object);
  return next(object);
}

static void fail(const char *problem) {
  (void)fprintf(stderr,
                "libassoc-objc: %s. Link with `pkg-config --libs assoc-objc`, ahead of "
                "-lgnustep-base and -lobjc.\n",
                problem);
  abort();
}

// Not a constructor, which might run before this file's selectors are registered.
@interface NSObject (AssocDeaths)
@end

@implementation NSObject (AssocDeaths)
+ (void)load {
  if (finalize_method == NULL) {
    fail("the Objective-C runtime was loaded before this library");
  }
  NSObject *owner = [NSObject new];
  NSObject *value = [NSObject new];
  method_setImplementation(finalize_method, (IMP)run_destructors);
  recycle_pool = (Plain)method_setImplementation(
      class_getInstanceMethod([NSAutoreleasePool class], @selector(dealloc)), (IMP)dealloc_pool);

  // Better to stop now than to leak silently under a Foundation that works another way.
  assoc_set(store, owner, NULL, value, ASSOC_RETAIN);
  [owner release];
  if ([value retainCount] != 1) {
    fail("this Foundation does not tell of its objects' deaths");
  }
  [value release];
}
@end
