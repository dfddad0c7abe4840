/* Opens the libobjc2 port that is named, and calls the hook that it gives the runtime. A trace
 * cannot, since the runtime asks about a dying object only in a race. */
#include "check.h"

#include <assoc/port.h>
#include <dlfcn.h>

static void *(**hook)(void *);
static void *object;

static uint32_t report(uint32_t event, uint64_t subject __attribute__((unused))) {
  if (event == ASSOC_EVENT_DYING) {
    CHECK((*hook)(object) == NULL);
  }
  return 0;
}

int main(int count __attribute__((unused)), char **arguments) {
  __typeof__(assoc_port_open) *open = dlsym(dlopen(arguments[1], RTLD_NOW), "assoc_port_open");
  const assoc_port *port = open(report);
  hook = dlsym(dlopen(NULL, RTLD_NOW), "_objc_weak_load");

  port->call(&(assoc_call){.op = ASSOC_OP_NEW, .object = 1});
  object = (void *)port->call(&(assoc_call){.op = ASSOC_OP_ADDRESS, .object = 1});
  CHECK((*hook)(object) == object);
  port->call(&(assoc_call){.op = ASSOC_OP_RELEASE, .object = 1});
  printf("%d checks\n", checks);
  return 0;
}
