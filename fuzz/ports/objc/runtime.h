// What differs between Objective-C runtimes: the root class, tagged pointers, and what can be
// asked.
#pragma once

#include <cstdint>

#if defined(ASSOC_ON_OBJFW)
#import <ObjFWRT/ObjFWRT.h>
#elif defined(ASSOC_ON_LIBOBJC2)
#import <objc/runtime.h>
// These rely on the one before.
#import <objc/hooks.h>
#import <objc/objc-arc.h>
#else
#import <objc/NSObject.h>
#import <objc/runtime.h>
extern "C" {
id objc_retain(id);
void objc_release(id);
id objc_loadWeakRetained(id *);
void *objc_autoreleasePoolPush(void);
void objc_autoreleasePoolPop(void *);
}
#endif

#ifdef ASSOC_ON_APPLE
#define ASSOC_ROOT NSObject
#else
#define ASSOC_ROOT AssocRoot
__attribute__((objc_root_class))
@interface AssocRoot {
  Class isa;
}
+ (Class)class;
- (void)dealloc;
@end

@implementation AssocRoot
// With these two, libobjc2 and ObjFW keep the reference count themselves.
- (void)_ARCCompliantRetainRelease {
}
- (void)_usesRuntimeRR {
}
- (id)retain {
  return objc_retain(self);
}
- (void)release {
  objc_release(self);
}
#ifdef ASSOC_ON_OBJFW
- (bool)allowsWeakReference {
  return true;
}
- (bool)retainWeakReference {
  return _objc_rootTryRetain(self);
}
#else
+ (void)initialize {
  // Foundation's part in loading a weak reference to an object with a hidden class.
  _objc_weak_load = [](id object) { return object; };
}
#endif
+ (Class)class {
  return self;
}
- (void)dealloc {
  object_dispose(self);
}
@end
#endif

#ifdef ASSOC_ON_OBJFW
using AssociationPolicy = objc_associationPolicy;
#else
using AssociationPolicy = objc_AssociationPolicy;
#endif

#define ASSOC_COMMON "copy pools destructors system any-policy class-change weak threads"

#if defined(ASSOC_ON_OBJFW)
// It cannot dispose of a class.
inline constexpr const char *capabilities = ASSOC_COMMON " tagged";

inline id make_tagged(Class its_class, std::uint32_t number) {
  static const int tag = objc_registerTaggedPointerClass(its_class);
  return objc_createTaggedPointer(tag, number);
}
inline void objc_disposeClassPair(Class) {}
#elif defined(ASSOC_ON_LIBOBJC2)
inline constexpr const char *capabilities = ASSOC_COMMON " classes tagged";

inline id make_tagged(Class its_class, std::uint32_t number) {
  [[maybe_unused]] static const BOOL registered = objc_registerSmallObjectClass_np(its_class, 1);
  return reinterpret_cast<id>((std::uintptr_t{number} << OBJC_SMALL_OBJECT_SHIFT) | 1);
}
#else
// Only Apple's own classes can be tagged.
inline constexpr const char *capabilities = ASSOC_COMMON " classes";

inline id make_tagged(Class, std::uint32_t) { return nil; }
#endif
