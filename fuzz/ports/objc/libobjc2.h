#pragma once

#import <objc/runtime.h>

#import <objc/hooks.h>
#import <objc/objc-arc.h>

#include "bare_root.h"

#define ASSOC_OWN_CAPABILITIES "weak tagged classes"

inline id make_tagged(Class its_class, uint32_t number) {
  [[maybe_unused]] static const BOOL registered = objc_registerSmallObjectClass_np(its_class, 1);
  return reinterpret_cast<id>((uintptr_t{number} << OBJC_SMALL_OBJECT_SHIFT) | 1);
}

// Foundation's part in loading a weak reference to an object with a hidden class.
@implementation AssocRoot (Weak)
+ (void)initialize {
  _objc_weak_load = [](id object) { return object; };
}
@end
