// Classes that come and go under libassoc-objc.
#include "check.h"

#import <Foundation/Foundation.h>
#import <objc/runtime.h>

static char key, other_key;
static id owner;

// The runtime frees a class that was never registered, and a later one takes its address.
static void check_disposal(void) {
  id value = [NSObject new];
  int stale = 0;
  for (int round = 0; round < 200; ++round) {
    Class made = objc_allocateClassPair([NSObject class], "Passing", 0);
    id sides[] = {(id)made, (id)object_getClass((id)made)};
    for (int side = 0; side < 2; ++side) {
      stale += objc_getAssociatedObject(sides[side], &key) != nil;
      objc_setAssociatedObject(sides[side], &key, value, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
    }
    objc_disposeClassPair(made);
  }
  CHECK(stale == 0);
  CHECK([value retainCount] == 1);
}

@interface Eager : NSObject
@end
@implementation Eager
+ (void)initialize {
  objc_setAssociatedObject(owner, &other_key, self, OBJC_ASSOCIATION_ASSIGN);
}
@end

// The retain in an atomic get is the first message to the value's new class.
static void check_initialize_during_get(void) {
  owner = [NSObject new];
  id value = [Eager new];
  objc_setAssociatedObject(owner, &key, value, OBJC_ASSOCIATION_RETAIN);
  Class subclass = objc_allocateClassPair([Eager class], "EagerToo", 0);
  objc_registerClassPair(subclass);
  object_setClass(value, subclass);
  CHECK(objc_getAssociatedObject(owner, &key) == value);
  CHECK(objc_getAssociatedObject(owner, &other_key) == (id)subclass);
}

int main(void) {
  [NSAutoreleasePool new];
  check_disposal();
  check_initialize_during_get();
  printf("%d checks\n", checks);
  return 0;
}
