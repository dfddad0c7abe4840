/* The interface between the assoc checker and a runtime under test. See docs/porting.md.
 *
 * A port is a shared library that exports assoc_port_open. It knows objects by ids, which the
 * driver gives out from 1; id 0 is nil. */
#ifndef ASSOC_PORT_H
#define ASSOC_PORT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ASSOC_PORT_VERSION 1

/* Beside each operation stand the fields of assoc_call that it uses. */
enum {
  ASSOC_OP_RESET,     /* a trace begins: forget all ids and weak slots */
  ASSOC_OP_NEW,       /* object, value (its class, or 0), other (take this freed one's address) */
  ASSOC_OP_RETAIN,    /* object */
  ASSOC_OP_RELEASE,   /* object */
  ASSOC_OP_SET,       /* object, key, value, policy */
  ASSOC_OP_GET,       /* object, key; replies with an id */
  ASSOC_OP_REMOVE,    /* object */
  ASSOC_OP_PUSH,      /* */
  ASSOC_OP_POP,       /* */
  ASSOC_OP_TAGGED,    /* object */
  ASSOC_OP_CLASS,     /* object, value (its superclass, or 0), policy (1 if it forbids) */
  ASSOC_OP_METACLASS, /* object, value (the class whose metaclass gets this id) */
  ASSOC_OP_RECLASS,   /* object, value (its new class, or 0 for another plain one) */
  ASSOC_OP_DISPOSE,   /* object */
  ASSOC_OP_WEAK,      /* key (a slot), object */
  ASSOC_OP_LOAD,      /* key; replies with an id */
  ASSOC_OP_CAS,       /* object, key, other (the expected value), value, policy */
  ASSOC_OP_CREATE,    /* object, key, value (retain it to make one), policy; replies with an id */
  ASSOC_OP_LIST       /* object; reports each key */
};

typedef struct assoc_call {
  uint32_t op;
  uint32_t object;
  uint32_t value;
  uint32_t other;
  uint64_t key;
  uint64_t policy;
} assoc_call;

/* Replies other than an id, or 0 for nil and for plain success. */
enum {
  ASSOC_REPLY_REFUSED = -1,
  ASSOC_REPLY_MISMATCH = -2,
  ASSOC_REPLY_UNKNOWN = -3 /* a pointer for which the port knows no id */
};

/* The subject is an id, except as noted. During the first four, the driver may call the port. */
enum {
  ASSOC_EVENT_DYING,    /* from the object's dealloc body */
  ASSOC_EVENT_DESTRUCT, /* from its ivar destructor */
  ASSOC_EVENT_COPY,     /* gives a new id for the copy, or the subject to retain, or 0 for nil */
  ASSOC_EVENT_NOTICE,   /* from its first-association notice */
  ASSOC_EVENT_FREED,    /* as the last step of its dealloc */
  ASSOC_EVENT_LISTED    /* the subject is a key */
};

typedef uint32_t (*assoc_report)(uint32_t event, uint64_t subject);

typedef struct assoc_port {
  uint32_t version;         /* ASSOC_PORT_VERSION */
  const char *capabilities; /* names, separated by spaces */
  int64_t (*call)(const assoc_call *call);
} assoc_port;

/* Called once in each process, before anything else, with the function that takes events. The
 * result must stay valid. */
__attribute__((visibility("default"))) const assoc_port *assoc_port_open(assoc_report driver);

#ifdef __cplusplus
}
#endif

#endif
