// Picks what differs between runtimes: the root class, how to make an object, and what can be
// asked.
#pragma once

#if defined(ASSOC_ON_OBJFW)
#include "objfw.h"
#elif defined(ASSOC_ON_LIBOBJC2)
#include "libobjc2.h"
#elif defined(ASSOC_ON_GNUSTEP)
#include "gnustep.h"
#else
#include "apple.h"
#endif
