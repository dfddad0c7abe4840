// Loaded after the add-on, of which it knows nothing. It has its own address for the selector.
#import <Foundation/Foundation.h>

id tag_of(id owner) { return [owner performSelector:@selector(tag)]; }
