// libassoc-objc with real Foundation.
#include "check.h"

#import <Foundation/Foundation.h>
#import <objc/runtime.h>

#include <string.h>

static int live;
static char key;

@interface Value : NSObject <NSCopying>
@end
@implementation Value
- (id)init {
  ++live;
  return [super init];
}
- (id)copyWithZone:(NSZone *)zone {
  [NSException raise:@"CannotCopy" format:@"no"];
  return nil;
}
- (void)observeValueForKeyPath:(NSString *)path
                      ofObject:(id)object
                        change:(NSDictionary *)change
                       context:(void *)context {
}
- (void)dealloc {
  --live;
  [super dealloc];
}
@end

@interface Observed : NSObject
@end
@implementation Observed
// With the static library, this runs before the add-on's own constructor.
+ (void)load {
  objc_setAssociatedObject(self, @selector(load), self, OBJC_ASSOCIATION_ASSIGN);
}
- (void)setCount:(int)count {
}
@end

// The getter is here, and the setter in another file.
@implementation NSObject (Getter)
- (id)label {
  return objc_getAssociatedObject(self, _cmd);
}
@end
void set_label(id owner, id label);

static id give_value(id owner) {
  Value *value = [Value new];
  objc_setAssociatedObject(owner, &key, value, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
  [value release];
  return owner;
}

static void check_keys(void) {
  static const void *self_pointer = (const void *)&self_pointer;
  // These two look like selectors, and the last cannot be read.
  static long twins[2][2] = {{1, 0}, {1, 0}};
  const void *keys[] = {
    self_pointer,
    &key,
    "label",
    @selector(label),
    twins[0],
    twins[1],
    (void *)8
  };
  id owner = [[NSObject new] autorelease];
  for (int index = 0; index < 7; ++index) {
    objc_setAssociatedObject(owner, keys[index], [NSNumber numberWithInt:index],
                             OBJC_ASSOCIATION_RETAIN);
  }
  for (int index = 0; index < 7; ++index) {
    CHECK([objc_getAssociatedObject(owner, keys[index]) intValue] == index);
  }
  CHECK(objc_getAssociatedObject([Observed class], sel_registerName("load")) == [Observed class]);
  set_label(owner, @"set");
  CHECK([[owner label] isEqual:@"set"]);
  CHECK([[owner valueForKey:@"label"] isEqual:@"set"]);
  CHECK([[owner performSelector:NSSelectorFromString(@"label")] isEqual:@"set"]);
  CHECK([objc_getAssociatedObject(owner, sel_registerName("label")) isEqual:@"set"]);
}

static void check_deaths(void) {
  NSAutoreleasePool *pool = [NSAutoreleasePool new];
  id owners[] = {[NSObject new],
                 [NSProxy alloc],
                 [[NSString alloc] initWithFormat:@"%d text", 1],
                 [NSMutableString new],
                 [[NSArray alloc] initWithObjects:@"a", nil],
                 [NSMutableDictionary new],
                 [NSMutableSet new],
                 [NSMutableData new],
                 [[NSNumber alloc] initWithDouble:1.5],
                 [[NSDate alloc] init],
                 [NSLock new],
                 [NSThread new],
                 [[NSURL alloc] initWithString:@"file:///a"],
                 [[NSNotification notificationWithName:@"a" object:nil] retain]};
  [pool release];
  for (size_t index = 0; index < sizeof owners / sizeof *owners; ++index) {
    give_value(owners[index]);
    CHECK(live == 1);
    [owners[index] release];
    CHECK(live == 0);
  }
  [give_value([NSAutoreleasePool new]) release];
  CHECK(live == 0);
  NSDeallocateObject(give_value([NSObject new]));
  CHECK(live == 0);
  object_dispose(give_value(class_createInstance([NSObject class], 0)));
  CHECK(live == 0);
}

static void check_survival(void) {
  id array = give_value([[NSMutableArray alloc] initWithObjects:@"a", nil]);
  CHECK([array makeImmutable] && objc_getAssociatedObject(array, &key) != nil);
  [array release];

  id observed = give_value([Observed new]);
  id observer = objc_getAssociatedObject(observed, &key);
  [observed addObserver:observer forKeyPath:@"count" options:0 context:NULL];
  CHECK(object_getClass(observed) != [Observed class] &&
        objc_getAssociatedObject(observed, &key) == observer);
  [observed removeObserver:observer forKeyPath:@"count"];
  [observed finalize];
  CHECK(objc_getAssociatedObject(observed, &key) == observer);
  [observed release];
}

static NSString *raised_by_set(id owner, id value, objc_AssociationPolicy policy) {
  @try {
    objc_setAssociatedObject(owner, &key, value, policy);
  } @catch (NSException *exception) {
    return [exception reason];
  }
  return @"";
}

static void check_exceptions(void) {
  id owner = give_value([NSObject new]);
  id old = objc_getAssociatedObject(owner, &key);
  CHECK([raised_by_set(owner, old, OBJC_ASSOCIATION_COPY) isEqual:@"no"]);
  CHECK(strstr([raised_by_set(owner, old, 5) UTF8String], "policy 0x5") != NULL);
  CHECK(strstr([raised_by_set(nil, old, OBJC_ASSOCIATION_RETAIN) UTF8String], "nil cannot own") !=
        NULL);
  CHECK(objc_getAssociatedObject(owner, &key) == old);
  [owner release];
}

int main(void) {
  void (*const groups[])(void) = {check_keys, check_deaths, check_survival, check_exceptions};
  for (int index = 0; index < 4; ++index) {
    NSAutoreleasePool *pool = [NSAutoreleasePool new];
    groups[index]();
    [pool release];
    CHECK(live == 0);
  }
  printf("%d checks\n", checks);
  return 0;
}
