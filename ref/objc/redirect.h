/* Puts our functions in front of the runtime's, whatever the order in which libraries were loaded.
 *
 * Exporting a function of the same name works only for a library that comes before the runtime in
 * the search order. One that a plug-in or another library brings in comes after it. */
#pragma once

#include "link_name.h"

typedef struct {
  const char *name;
  void (*replacement)(void);
  void *original; /* The address of a function pointer, which gets the runtime's function. */
} Redirection;

#define REDIRECTION(name, replacement, original) {#name, (void (*)(void))(replacement), &(original)}

/* Sends the calls of every image, loaded now or later, to the replacements. The list ends at a null
 * name. A name that no other image defines is skipped. Stops the program if it is not allowed. */
void redirect(const Redirection *list) LINK_NAME(redirect);
