// A root class for a runtime with no Foundation.
#pragma once

#define ASSOC_ROOT AssocRoot

__attribute__((objc_root_class))
@interface AssocRoot {
  Class isa;
}
+ (Class)class;
+ (id)alloc;
- (void)dealloc;
@end

@implementation AssocRoot
// With these two, libobjc2 and ObjFW keep the reference count themselves.
- (void)_ARCCompliantRetainRelease {
}
- (void)_usesRuntimeRR {
}
+ (Class)class {
  return self;
}
+ (id)alloc {
  return class_createInstance(self, 0);
}
- (id)retain {
  return objc_retain(self);
}
- (void)release {
  objc_release(self);
}
- (void)dealloc {
  object_dispose(self);
}
@end
