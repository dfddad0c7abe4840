/* GObject's qdata as a port. Qdata has a destroy function where associations have a policy, and no
 * pools, copy or remove-all; the adapter adds a reference and one list of keys, and no more.
 *
 * A GObject's dispose is the dealloc body, and its finalize the ivar destructor. */
#include <assoc/port.h>
#include <glib-object.h>

typedef struct {
  GObject parent;
  uint32_t id;
} Thing;

typedef struct {
  GObjectClass parent;
} ThingClass;

G_DEFINE_TYPE(Thing, thing, G_TYPE_OBJECT) /* NOLINT */

static assoc_report report;
static GPtrArray *things;  /* by id */
static GHashTable *ids;    /* by address, since what get gives may dangle */
static GHashTable *quarks; /* by key: each that this trace has used */

static void thing_dispose(GObject *object) {
  report(ASSOC_EVENT_DYING, ((Thing *)object)->id);
  G_OBJECT_CLASS(thing_parent_class)->dispose(object);
}

static void thing_finalize(GObject *object) {
  const uint32_t id = ((Thing *)object)->id;
  report(ASSOC_EVENT_DESTRUCT, id);
  G_OBJECT_CLASS(thing_parent_class)->finalize(object);
  things->pdata[id] = NULL;
  report(ASSOC_EVENT_FREED, id);
}

static void thing_class_init(ThingClass *class) {
  class->parent.dispose = thing_dispose;
  class->parent.finalize = thing_finalize;
}

static void thing_init(Thing *thing) { thing->id = 0; }

/* Quarks are small numbers, so each key is given the next one. Key 0 stays 0. */
static GQuark quark_for(uint64_t key) {
  if (key != 0 && !g_hash_table_contains(quarks, GSIZE_TO_POINTER(key))) {
    const guint first_unused_by_glib = 1U << 20;
    const guint quark = first_unused_by_glib + g_hash_table_size(quarks);
    g_hash_table_insert(quarks, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(quark));
  }
  return GPOINTER_TO_UINT(g_hash_table_lookup(quarks, GSIZE_TO_POINTER(key)));
}

static void set(Thing *owner, GQuark quark, Thing *value, uint64_t policy) {
  const gboolean holds = value != NULL && policy != 0;
  g_object_set_qdata_full((GObject *)owner, quark, holds ? g_object_ref(value) : value,
                          holds ? g_object_unref : NULL);
}

/* A release may use new keys, or free the owner. */
static void remove_all(Thing *owner, uint32_t id) {
  GList *all = g_hash_table_get_values(quarks);
  for (GList *quark = all; quark != NULL && things->pdata[id] != NULL; quark = quark->next) {
    set(owner, GPOINTER_TO_UINT(quark->data), NULL, 0);
  }
  g_list_free(all);
}

static int64_t call(const assoc_call *call) {
  if (call->op == ASSOC_OP_RESET) {
    g_ptr_array_set_size(things, 1);
    g_hash_table_remove_all(ids);
    g_hash_table_remove_all(quarks);
    return 0;
  }
  if (call->op == ASSOC_OP_NEW) {
    Thing *made = g_object_new(thing_get_type(), NULL);
    made->id = call->object;
    g_ptr_array_add(things, made);
    g_hash_table_insert(ids, made, GUINT_TO_POINTER(made->id));
    return 0;
  }
  Thing *object = things->pdata[call->object];
  switch (call->op) {
  case ASSOC_OP_RETAIN:
    g_object_ref(object);
    return 0;
  case ASSOC_OP_RELEASE:
    g_object_unref(object);
    return 0;
  case ASSOC_OP_SET:
    set(object, quark_for(call->key), things->pdata[call->value], call->policy);
    return 0;
  case ASSOC_OP_GET:
    return GPOINTER_TO_UINT(
        g_hash_table_lookup(ids, g_object_get_qdata((GObject *)object, quark_for(call->key))));
  default:
    remove_all(object, call->object);
    return 0;
  }
}

const assoc_port *assoc_port_open(assoc_report driver) {
  static const assoc_port port = {ASSOC_PORT_VERSION, "destructors", call};
  report = driver;
  things = g_ptr_array_new();
  ids = g_hash_table_new(NULL, NULL);
  quarks = g_hash_table_new(NULL, NULL);
  return &port;
}
