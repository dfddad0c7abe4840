/* A port that misbehaves in the way that BAD names, at its first get. It can hold no entries. */
#include <assoc/port.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static assoc_report report;
static int references[4096];

static int is(const char *name) { return strcmp(getenv("BAD"), name) == 0; }

static void misbehave(void) {
  if (is("crash")) {
    abort();
  }
  if (is("exit")) {
    exit(0);
  }
  if (is("garbage")) {
    report(ASSOC_EVENT_DYING, 4000);
  }
  while (is("hang")) {
    pause();
  }
  while (is("flood")) {
    puts("<b>endless</b> \x1b[2J \xff output");
  }
  while (is("events")) {
    report(ASSOC_EVENT_NOTICE, 1);
  }
}

static int64_t call(const assoc_call *call) {
  if (call->op == ASSOC_OP_GET) {
    misbehave();
  } else if (call->op == ASSOC_OP_NEW) {
    references[call->object] = 1;
  } else if (call->op == ASSOC_OP_RELEASE && --references[call->object] == 0) {
    report(ASSOC_EVENT_DYING, call->object);
    report(ASSOC_EVENT_FREED, call->object);
  }
  return 0;
}

const assoc_port *assoc_port_open(assoc_report driver) {
  static assoc_port port = {ASSOC_PORT_VERSION, "", call};
  port.version += is("version");
  report = driver;
  return &port;
}
