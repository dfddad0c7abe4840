// A program that is linked as usual, and gets category_library.m by linking it or by loading it.
// Its arguments are the libraries to load, of which the last is late_caller.m.
#include "check.h"

#import <Foundation/Foundation.h>
#import <objc/runtime.h>

#include <dlfcn.h>

@interface NSObject (Tag)
- (id)tag;
- (void)setTag:(id)tag;
@end

int main(int count, char **arguments) {
  NSAutoreleasePool *pool = [NSAutoreleasePool new];
  // These are all older than a plug-in.
  id owner = [NSObject new];
  id value = [NSObject new];
  SEL early = sel_registerName("tag");
  SEL early_typed = sel_registerTypedName("tag", "@8@0:4");

  void *library = NULL;
  for (int index = 1; index < count; ++index) {
    library = dlopen(arguments[index], RTLD_LAZY);
  }
  id (*late_caller)(id) = (id(*)(id))dlsym(library, "tag_of");

  [owner setTag:value];
  CHECK([owner tag] == value);
  CHECK([owner performSelector:early] == value);
  CHECK([owner performSelector:early_typed] == value);
  CHECK([owner performSelector:sel_registerTypedName("tag", "@12@0:8")] == value);
  CHECK([owner valueForKey:@"tag"] == value);
  CHECK(late_caller(owner) == value);
  [pool release];
  CHECK([value retainCount] == 2);
  [owner release];
  CHECK([value retainCount] == 1);

  id plain = class_createInstance([NSObject class], 0);
  [plain setTag:value];
  object_dispose(plain);
  CHECK([value retainCount] == 1);
  printf("%d checks\n", checks);
  return 0;
}
