// Objective-C++: an ivar's destructor still sees its object's entries.
#include "check.h"

#import <Foundation/Foundation.h>
#import <objc/runtime.h>

static char key;
static id owner;
static id value;

struct Member {
  ~Member() { CHECK(objc_getAssociatedObject(owner, &key) == value); }
};

@interface Holder : NSObject {
  Member member;
}
@end
@implementation Holder
@end

int main() {
  owner = [Holder new];
  value = [NSObject new];
  objc_setAssociatedObject(owner, &key, value, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
  [owner release];
  CHECK([value retainCount] == 1);
  printf("%d checks\n", checks);
  return 0;
}
