#import <objc/runtime.h>

void set_label(id owner, id label) {
  objc_setAssociatedObject(owner, @selector(label), label, OBJC_ASSOCIATION_COPY);
}
