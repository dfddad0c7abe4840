#pragma once

/* A static library shares one name space with its user, so each name that crosses files has a
 * prefix where the linker sees it. */
#define LINK_NAME(name) __asm__("assoc_objc_" #name)
