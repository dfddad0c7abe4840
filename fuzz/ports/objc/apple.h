// Untried: written from Apple's headers and source, with no Mac to run it on.
#pragma once

#import <objc/NSObject.h>
#import <objc/runtime.h>

extern "C" {
id objc_retain(id);
void objc_release(id);
id objc_loadWeakRetained(id *);
void *objc_autoreleasePoolPush(void);
void objc_autoreleasePoolPop(void *);
}

#define ASSOC_ROOT NSObject

// Only Apple's own classes can be tagged.
#define ASSOC_OWN_CAPABILITIES "weak classes"
inline id make_tagged(Class, uint32_t) { return nil; }
