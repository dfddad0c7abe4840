// GCC's runtime with GNUstep Base, for the object benchmarks. Each function runs a whole loop.
#import <Foundation/Foundation.h>

@interface Counter : NSObject
@end
@implementation Counter
- (id)ping {
  return self;
}
@end

void gnustep_send(long count) {
  Counter *object = [Counter new];
  while (count-- > 0) {
    [object ping];
  }
  [object release];
}

void gnustep_retain_release(long count) {
  Counter *object = [Counter new];
  while (count-- > 0) {
    [[object retain] release];
  }
  [object release];
}

void gnustep_alloc_dealloc(long count) {
  Class its_class = [Counter class];
  while (count-- > 0) {
    [[its_class alloc] release];
  }
}
