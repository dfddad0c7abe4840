/* libassoc-objc has a shared part, in this folder, and a part for each runtime, in a subfolder.
 * Each subfolder's runtime_part.h adds what the shared part must be able to inline. */
#pragma once

#include "link_name.h"
#include "runtime_api.h"

#include <assoc/assoc.h>

/* The shared part gives these. */

/* Holds every association. It is set before hook_runtime is called. */
extern assoc_store *associations LINK_NAME(associations);
/* Raises Foundation's exception for a refused set or, with no Foundation, stops the program. */
void raise_refusal(assoc_status status, id owner, assoc_policy policy) LINK_NAME(raise_refusal);
/* Prints the problem and stops the program. */
__attribute__((noreturn)) void fail(const char *problem) LINK_NAME(fail);

/* Each runtime's part gives these. */

assoc_host runtime_host(void) LINK_NAME(runtime_host);
/* Arranges for assoc_dealloc to run at each object's death. It is called once. */
void hook_runtime(void) LINK_NAME(hook_runtime);
