// Category scenarios in real Objective-C, for GCC's runtime. With LATE defined, this file is the
// library that the program loads.
#include <objc/runtime.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

@protocol Named
@end
@protocol Titled <Named>
@end

__attribute__((objc_root_class))
@interface Base {
  Class isa;
  id field;
}
- (long)scaled;
@end

#ifdef LATE

@implementation Base (Late)
+ (void)load {
  puts("load Base(Late)");
}
- (long)late {
  return 4;
}
- (long)shadowed {
  return 4;
}
@end

#else

@interface Derived : Base
@end
@implementation Derived
+ (void)load {
  puts("load Derived");
}
+ (void)initialize {
  puts("initialize Derived");
}
- (long)scaled {
  return 10 * [super scaled];
}
@end

@implementation Base
+ (void)load {
  puts("load Base");
}
+ (void)initialize {
  puts("initialize Base");
}
+ (long)kind {
  return 1;
}
- (long)shadowed {
  return 1;
}
- (long)scaled {
  return 1;
}
- (long)late {
  return 1;
}
- (long)rooted {
  return 5;
}
@end

@interface Base (First) <Titled>
@end
@implementation Base (First)
+ (void)load {
  puts("load Base(First)");
}
+ (long)kind {
  return 2;
}
- (long)shadowed {
  return 2;
}
- (long)scaled {
  return 2;
}
- (long)added {
  return 3;
}
@end

static void show(const char *what, long number) { printf("%s: %ld\n", what, number); }

static long listed(Class its_class, SEL selector) {
  unsigned count = 0;
  Method *methods = class_copyMethodList(its_class, &count);
  long matches = 0;
  while (count-- > 0) {
    matches += sel_isEqual(method_getName(methods[count]), selector);
  }
  free(methods);
  return matches;
}

int main(int argc, char **argv) {
  Class base = objc_getClass("Base");
  id derived = (id)objc_getClass("Derived");
  id object = class_createInstance((Class)derived, 0);
  show("a category shadows its class", [object shadowed]);
  show("a subclass inherits what a category adds", [object added]);
  show("super reaches a category", [object scaled]);
  show("a category shadows a class method", [derived kind]);
  show("a class answers the root's instance methods", [derived rooted]);
  show("methods listed under a shadowed selector", listed(base, @selector(shadowed)));
  show("conforms through a category and an adopted protocol",
       class_conformsToProtocol(base, @protocol(Named)));
  show("before a late category", [object late]);
  const size_t size = class_getInstanceSize((Class)derived);
  if (argc != 2 || dlopen(argv[1], RTLD_NOW) == NULL) {
    return 1;
  }
  show("after it, with a warm cache", [object late]);
  show("the last category wins", [object shadowed]);
  show("bytes that it added to an instance", (long)(class_getInstanceSize((Class)derived) - size));
  return 0;
}

#endif
