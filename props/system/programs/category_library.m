// A library that gives every object a property. Only it knows of the add-on.
#import <Foundation/Foundation.h>
#import <objc/runtime.h>

@implementation NSObject (Tag)
- (id)tag {
  return objc_getAssociatedObject(self, _cmd);
}
- (void)setTag:(id)tag {
  objc_setAssociatedObject(self, @selector(tag), tag, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
}
@end
