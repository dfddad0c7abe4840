/* Stands in front of GCC's <objc/runtime.h>, and adds Apple's API for associated objects.
 *
 * A refused set raises NSInvalidArgumentException, or NSMallocException if memory ran out. A
 * selector is one key, whichever of its addresses is given. */
#pragma GCC system_header
#include_next <objc/runtime.h>

#ifndef ASSOC_OBJC_RUNTIME_H
#define ASSOC_OBJC_RUNTIME_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of libassoc-objc. */
extern const char assoc_objc_version[];

#ifndef ASSOC_OBJC_DECLARED_BY_BASE
typedef uintptr_t objc_AssociationPolicy;
enum {
  OBJC_ASSOCIATION_ASSIGN = 0,
  OBJC_ASSOCIATION_RETAIN_NONATOMIC = 1,
  OBJC_ASSOCIATION_COPY_NONATOMIC = 3,
  OBJC_ASSOCIATION_RETAIN = 0x301,
  OBJC_ASSOCIATION_COPY = 0x303
};

void objc_setAssociatedObject(id object, const void *key, id value, objc_AssociationPolicy policy);
id objc_getAssociatedObject(id object, const void *key);
void objc_removeAssociatedObjects(id object);
#endif

#ifdef __cplusplus
}
#endif

#ifdef ASSOC_OBJC_DECLARED_BY_BASE
/* GNUstep Base has the functions too, so without this a linker might leave the add-on out. */
static const char *const assoc_objc_is_needed __attribute__((used)) = assoc_objc_version;
#ifdef __OBJC__
#include <GNUstepBase/GSObjCRuntime.h>
#endif
#endif

#endif
