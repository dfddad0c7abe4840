#include "add_on.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

const char *object_getClassName(id object);

void fail(const char *problem) {
  (void)fprintf(stderr, "libassoc-objc: %s.\n", problem);
  abort();
}

void raise_refusal(assoc_status status, id owner, assoc_policy policy) {
  char reason[256];
  (void)snprintf(reason, sizeof reason, "objc_setAssociatedObject on %s with policy %#lx: %s",
                 owner == NULL ? "nil" : object_getClassName(owner), (unsigned long)policy,
                 assoc_describe(status));
  const id *name =
      dlsym(RTLD_DEFAULT,
            status == ASSOC_OUT_OF_MEMORY ? "NSMallocException" : "NSInvalidArgumentException");
  id strings = (id)objc_lookUpClass("NSString");
  id exceptions = (id)objc_lookUpClass("NSException");
  if (name == NULL || strings == NULL || exceptions == NULL) {
    fail(reason);
  }

  SEL with_text = sel_registerName("stringWithUTF8String:");
  SEL with_name = sel_registerName("exceptionWithName:reason:userInfo:");
  id text = ((id(*)(id, SEL, const char *))objc_msg_lookup(strings, with_text))(strings, with_text,
                                                                                reason);
  id exception = ((id(*)(id, SEL, id, id, id))objc_msg_lookup(exceptions, with_name))(
      exceptions, with_name, *name, text, NULL);
  send_for_effect(exception, sel_registerName("raise"));
}
