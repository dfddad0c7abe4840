/* The part of the C API that GCC's runtime and libobjc2 have in common. It is declared here because
 * their headers have the same names, and a machine may have both. */
#pragma once

#include <stddef.h>

typedef struct objc_class *Class;
typedef struct objc_object {
  Class isa;
} *id;
typedef const struct objc_selector *SEL;
typedef void (*IMP)(void);

IMP objc_msg_lookup(id receiver, SEL selector);
SEL sel_registerName(const char *name);
const char *sel_getName(SEL selector);
Class objc_lookUpClass(const char *name);

/* Sends a message that has no arguments. The receiver must not be nil. */
static inline id send_for_object(id receiver, SEL selector) {
  return ((id(*)(id, SEL))objc_msg_lookup(receiver, selector))(receiver, selector);
}

static inline void send_for_effect(id receiver, SEL selector) {
  ((void (*)(id, SEL))objc_msg_lookup(receiver, selector))(receiver, selector);
}
