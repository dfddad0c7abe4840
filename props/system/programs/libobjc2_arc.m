// libassoc-objc2 under ARC, with no Foundation.
#include "check.h"

#import <objc/runtime.h>

// Declared here, because ARC would not let this file name the messages or keep the counts.
void *create(Class, size_t) __asm__("class_createInstance");
void *dispose(void *) __asm__("object_dispose");
void *clone_of(void *) __asm__("object_clone_np");
void *add_reference(void *) __asm__("objc_retain_fast_np");
void drop_reference(void *) __asm__("objc_release_fast_np");
void set_unseen(void *, const void *, void *, uintptr_t) __asm__("objc_setAssociatedObject");

static char key, other_key;
static int live;
static void (^in_destructor)(__unsafe_unretained id);

// ARC gives the root class a destructor, for its ivar. Its other methods are added in main.
__attribute__((objc_root_class))
@interface Root {
@public
  Class isa;
  id member;
}
@end
@implementation Root
- (void)_ARCCompliantRetainRelease {
}
+ (id)new {
  ++live;
  return (__bridge_transfer id)create(self, 0);
}
- (int)answer {
  return 1;
}
@end

// As a root's `member`, it tells when that root's destructor runs.
@interface Witness : Root {
@public
  __unsafe_unretained id owner;
}
@end
@implementation Witness
@end

static void dealloc(void *self, SEL selector) {
  --live;
  dispose(self);
}

static void dealloc_witness(void *self, SEL selector) {
  in_destructor(((__bridge Witness *)self)->owner);
  dealloc(self, selector);
}

static void give_value(__unsafe_unretained id owner) {
  objc_setAssociatedObject(owner, &key, [Root new], OBJC_ASSOCIATION_RETAIN);
}

static void give_witness(Root *owner) {
  Witness *witness = [Witness new];
  witness->owner = owner;
  owner->member = witness;
}

// This comes first, so that the add-on has never seen the class.
static void check_first_set_in_root_destructor(void) {
  in_destructor = ^(__unsafe_unretained id owner) {
    give_value(owner);
    CHECK(live == 2);
  };
  give_witness([Root new]);
}

static void check_entries_outlast_root_destructor(void) {
  in_destructor = ^(__unsafe_unretained id owner) {
    CHECK(objc_getAssociatedObject(owner, &key) != nil);
  };
  Root *owner = [Root new];
  give_value(owner);
  give_witness(owner);
}

static void check_weak_references(void) {
  id owner = [Root new];
  give_value(owner);
  __weak id weak_owner = owner;
  __weak id weak_value;
  @autoreleasepool {
    weak_value = objc_getAssociatedObject(owner, &key);
    CHECK(weak_owner == owner && weak_value != nil);
  }
  owner = nil;
  CHECK(weak_owner == nil && weak_value == nil);
}

static void check_blocks_as_values(void) {
  const objc_AssociationPolicy policies[] = {OBJC_ASSOCIATION_COPY, OBJC_ASSOCIATION_RETAIN};
  id owner = [Root new];
  for (int index = 0; index < 2; ++index) {
    Root *captured = [Root new];
    __unsafe_unretained int (^on_stack)(void) = ^{
      return [captured answer] + index;
    };
    set_unseen((__bridge void *)owner, &key, (__bridge void *)on_stack, policies[index]);
    int (^held)(void) = objc_getAssociatedObject(owner, &key);
    CHECK(held != on_stack && held() == 1 + index);
  }
}

static void check_blocks_as_owners(void) {
  for (int round = 0; round < 2; ++round) {
    int (^block)(void) = ^{
      return round;
    };
    CHECK(objc_getAssociatedObject(block, &key) == nil);
    give_value(block);
  }
}

static void check_synchronized(void) {
  id owner = [Root new];
  give_value(owner);
  @synchronized(owner) {
    objc_removeAssociatedObjects(owner);
    CHECK(live == 1);
    give_value(owner);
  }
  CHECK(objc_getAssociatedObject(owner, &key) != nil);
}

static int answer_two(void *self, SEL selector) { return 2; }

static void check_clones(void) {
  Root *prototype = [Root new];
  object_addMethod_np(prototype, @selector(answer), (IMP)answer_two, "i16@0:8");
  give_value(prototype);
  id inherited = objc_getAssociatedObject(prototype, &key);
  @autoreleasepool {
    live += 2;
    Root *child = (__bridge_transfer id)clone_of((__bridge void *)prototype);
    Root *grandchild = (__bridge_transfer id)clone_of((__bridge void *)child);
    CHECK(objc_getAssociatedObject(grandchild, &key) == inherited && [grandchild answer] == 2);
    give_value(child);
    CHECK(objc_getAssociatedObject(grandchild, &key) == objc_getAssociatedObject(child, &key));
    CHECK(objc_getAssociatedObject(child, &key) != objc_getAssociatedObject(prototype, &key));
    objc_removeAssociatedObjects(child);
    CHECK(objc_getAssociatedObject(child, &key) == inherited);
    CHECK(object_getPrototype_np(child) == prototype);
    CHECK(objc_getAssociatedObject(grandchild, &other_key) == nil);
  }
  CHECK([prototype answer] == 2);
}

int main(void) {
  Class root = objc_getClass("Root");
  class_addMethod(root, sel_registerName("retain"), (IMP)add_reference, "@16@0:8");
  class_addMethod(root, sel_registerName("release"), (IMP)drop_reference, "v16@0:8");
  class_addMethod(root, sel_registerName("dealloc"), (IMP)dealloc, "v16@0:8");
  class_addMethod(objc_getClass("Witness"), sel_registerName("dealloc"), (IMP)dealloc_witness,
                  "v16@0:8");
  void (*const groups[])(void) = {check_first_set_in_root_destructor,
                                  check_entries_outlast_root_destructor,
                                  check_weak_references,
                                  check_blocks_as_values,
                                  check_blocks_as_owners,
                                  check_synchronized,
                                  check_clones};
  for (size_t index = 0; index < sizeof groups / sizeof *groups; ++index) {
    @autoreleasepool {
      groups[index]();
    }
    CHECK(live == 0);
  }
  printf("%d checks\n", checks);
  return 0;
}
