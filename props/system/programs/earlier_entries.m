// Sets an entry in one_entry.c, and only then loads the add-on that its argument names.
#include "check.h"

#import <Foundation/Foundation.h>
#import <objc/runtime.h>

#include <dlfcn.h>

static char key, other_key;

int main(int count, char **arguments) {
  id owner = [NSObject new];
  id value = [NSObject new];
  objc_setAssociatedObject(owner, &key, value, OBJC_ASSOCIATION_ASSIGN);
  void *add_on = dlopen(arguments[count - 1], RTLD_LAZY);
  CHECK(add_on != NULL && dlclose(add_on) == 0); // Closing it must not unload it.

  objc_setAssociatedObject(owner, &other_key, value, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
  CHECK([value retainCount] == 2);
  CHECK(objc_getAssociatedObject(owner, &key) == value);
  objc_setAssociatedObject(owner, &key, nil, OBJC_ASSOCIATION_ASSIGN);
  CHECK(objc_getAssociatedObject(owner, &key) == nil);
  printf("%d checks\n", checks);
  return 0;
}
