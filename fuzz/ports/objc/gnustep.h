// GCC's runtime leaves reference counts and pools to Foundation.
#pragma once

#import <Foundation/Foundation.h>
#import <objc/runtime.h>

#define ASSOC_ROOT NSObject

inline id objc_retain(id object) { return [object retain]; }
inline void objc_release(id object) { [object release]; }
inline void *objc_autoreleasePoolPush() { return [NSAutoreleasePool new]; }
inline void objc_autoreleasePoolPop(void *pool) { [static_cast<id>(pool) release]; }

// It has no weak references or tagged pointers, and cannot dispose of a class.
#define ASSOC_OWN_CAPABILITIES "refusals"
inline id objc_storeWeak(id *, id) { return nil; }
inline id objc_loadWeakRetained(id *) { return nil; }
inline id make_tagged(Class, uint32_t) { return nil; }
