/* GObject's qdata as a port. Qdata has a destroy function where associations have a policy, and no
 * pools, copy or remove-all. The adapter adds a reference, and builds remove from GLib's own calls.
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
  report(ASSOC_EVENT_FREED, id);
}

static void thing_class_init(ThingClass *class) {
  class->parent.dispose = thing_dispose;
  class->parent.finalize = thing_finalize;
}

static void thing_init(Thing *thing) { thing->id = 0; }

enum { FIRST_QUARK = 1 << 20 }; /* GLib's own are all below it. */

/* A quark is a small number other than 0, so each key is given the next one. */
static GQuark quark_for(uint64_t key) {
  GQuark quark = GPOINTER_TO_UINT(g_hash_table_lookup(quarks, GSIZE_TO_POINTER(key)));
  if (quark == 0) {
    quark = FIRST_QUARK + g_hash_table_size(quarks);
    g_hash_table_insert(quarks, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(quark));
  }
  return quark;
}

static void set(Thing *owner, GQuark quark, Thing *value, uint64_t policy) {
  const gboolean holds = value != NULL && policy != 0;
  g_object_set_qdata_full((GObject *)owner, quark, holds ? g_object_ref(value) : value,
                          holds ? g_object_unref : NULL);
}

static void note_quark(GQuark quark, G_GNUC_UNUSED gpointer value, gpointer found) {
  if (quark >= FIRST_QUARK) {
    g_array_append_val(found, quark);
  }
}

/* All are detached first, because a release may use the owner's keys, or free the owner. They are
 * listed before that, because GLib 2.84's walk misses some entries if the list changes under it. */
static void remove_all(GObject *owner) {
  if (owner == NULL) {
    return;
  }
  GArray *found = g_array_new(FALSE, FALSE, sizeof(GQuark));
  g_datalist_foreach(&owner->qdata, note_quark, found);
  GSList *held = NULL;
  for (guint index = 0; index < found->len; ++index) {
    const GQuark quark = g_array_index(found, GQuark, index);
    gpointer value = g_object_get_qdata(owner, quark);
    GDestroyNotify destroy = NULL;
    g_object_replace_qdata(owner, quark, value, NULL, NULL, &destroy);
    held = destroy != NULL ? g_slist_prepend(held, value) : held;
  }
  g_array_unref(found);
  g_slist_free_full(held, g_object_unref);
}

static int64_t id_of(gpointer address) {
  const guint id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, address));
  return address != NULL && id == 0 ? (int64_t)ASSOC_REPLY_UNKNOWN : (int64_t)id;
}

static void reset(void) {
  g_free(g_ptr_array_steal(things, NULL)); /* Unlike a new size, this gives the memory back. */
  g_ptr_array_add(things, NULL);
  g_hash_table_remove_all(ids);
  g_hash_table_remove_all(quarks);
}

static int64_t call(const assoc_call *call) {
  if (call->op == ASSOC_OP_RESET) {
    reset();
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
    return id_of(g_object_get_qdata((GObject *)object, quark_for(call->key)));
  case ASSOC_OP_ADDRESS:
    return (int64_t)(uintptr_t)object;
  default:
    remove_all((GObject *)object);
    return 0;
  }
}

const assoc_port *assoc_port_open(assoc_report driver) {
  static const assoc_port port = {ASSOC_PORT_VERSION,
                                  sizeof(gsize) < sizeof(uint64_t)
                                      ? "destructors addresses 32-bit-keys"
                                      : "destructors addresses",
                                  call};
  report = driver;
  things = g_ptr_array_new();
  ids = g_hash_table_new(NULL, NULL);
  quarks = g_hash_table_new(NULL, NULL);
  return &port;
}
