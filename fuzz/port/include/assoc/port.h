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

/* Beside each operation stand the fields of assoc_call that it uses. A port is sent only those
 * that its capabilities call for. */
enum {
  ASSOC_OP_RESET = 0,         /* a trace begins: forget all ids and weak slots */
  ASSOC_OP_NEW = 1,           /* object, value (its class), other (take this freed one's address) */
  ASSOC_OP_RETAIN = 2,        /* object */
  ASSOC_OP_RELEASE = 3,       /* object */
  ASSOC_OP_SET = 4,           /* object, key, value, policy */
  ASSOC_OP_GET = 5,           /* object, key; replies with an id */
  ASSOC_OP_REMOVE = 6,        /* object */
  ASSOC_OP_PUSH = 7,          /* */
  ASSOC_OP_POP = 8,           /* */
  ASSOC_OP_TAGGED = 9,        /* object */
  ASSOC_OP_CLASS = 10,        /* object, value (its superclass), policy (1 if it forbids) */
  ASSOC_OP_METACLASS = 11,    /* object, value (the class whose metaclass gets this id) */
  ASSOC_OP_RECLASS = 12,      /* object, value (its new class, or 0 for another plain one) */
  ASSOC_OP_DISPOSE = 13,      /* object */
  ASSOC_OP_WEAK = 14,         /* key (a slot), object */
  ASSOC_OP_LOAD = 15,         /* key (a slot); replies with an id */
  ASSOC_OP_CAS = 16,          /* object, key, other (the expected value), value, policy */
  ASSOC_OP_CREATE = 17,       /* object, key, value (retain it to make one), policy; gives an id */
  ASSOC_OP_LIST = 18,         /* object; reports each key */
  ASSOC_OP_AUTORELEASE = 19,  /* object */
  ASSOC_OP_COPY_WEAK = 20,    /* key (a slot that is not in use), source (another slot) */
  ASSOC_OP_MOVE_WEAK = 21,    /* key, source, as above; destroy the source afterwards */
  ASSOC_OP_DESTROY_WEAK = 22, /* key (a slot); keep its memory for the slot's next use */
  ASSOC_OP_ADDRESS = 23,      /* object; replies with its address, for use as a key */
  ASSOC_OP_GET_RETAINED = 24  /* object, key; autorelease the result, and reply with its id */
};

typedef struct assoc_call {
  uint32_t op;
  uint32_t object;
  uint32_t value;
  uint32_t other;
  uint64_t key;
  uint64_t policy;
  uint64_t source;
} assoc_call;

/* Replies other than an id, or 0 for nil and for plain success. */
enum {
  ASSOC_REPLY_REFUSED = -1,
  ASSOC_REPLY_MISMATCH = -2,
  ASSOC_REPLY_UNKNOWN = -3 /* a pointer for which the port knows no id */
};

/* The subject is an id, except as noted. During the first four, the driver may call the port. */
enum {
  ASSOC_EVENT_DYING = 0,    /* from the object's dealloc body */
  ASSOC_EVENT_DESTRUCT = 1, /* from its ivar destructor */
  ASSOC_EVENT_COPY = 2,     /* gives a new id for the copy, the subject to retain, or 0 for nil */
  ASSOC_EVENT_NOTICE = 3,   /* from its first-association notice */
  ASSOC_EVENT_FREED = 4,    /* as the last step of its dealloc */
  ASSOC_EVENT_LISTED = 5    /* the subject is a key */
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
