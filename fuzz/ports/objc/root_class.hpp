#pragma once

#include "runtime.hpp"

namespace objc_port {

/// A class that answers alloc, class, retain, release, autorelease and dealloc: the Foundation's
/// root if one is loaded, or else one that is made to do a Foundation's part. Call it once, with a
/// runtime that is never destroyed.
Class root_class(const Runtime &runtime);

/// Gives the class, or the metaclass, reference-counting methods that do nothing.
void make_immortal(const Runtime &runtime, Class owner);

} // namespace objc_port
