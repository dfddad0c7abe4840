#pragma once

#import <ObjFWRT/ObjFWRT.h>

#include "bare_root.h"

// It cannot dispose of a class.
#define ASSOC_OWN_CAPABILITIES "weak tagged"
inline void objc_disposeClassPair(Class) {}

using objc_AssociationPolicy = objc_associationPolicy;

inline id make_tagged(Class its_class, uint32_t number) {
  static const int tag = objc_registerTaggedPointerClass(its_class);
  return objc_createTaggedPointer(tag, number);
}

// Foundation's part in weak references.
@implementation AssocRoot (Weak)
- (bool)allowsWeakReference {
  return true;
}
- (bool)retainWeakReference {
  return _objc_rootTryRetain(self);
}
@end
