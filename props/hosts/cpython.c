/* A CPython type whose instances keep their attributes in the store. The cycle collector must see
 * each reference that an entry holds, system ones included, and no other. EXTRA-5 */
#include <Python.h>

#include "check.h"

#include <assoc/assoc.h>

static assoc_store *store;
static int deaths;

static void retain(void *context, void *object) {
  (void)context;
  Py_INCREF((PyObject *)object);
}

static void release(void *context, void *object) {
  (void)context;
  Py_DECREF((PyObject *)object);
}

typedef struct {
  visitproc visit;
  void *argument;
  int result;
} Traversal;

static void visit_entry(void *context, void *owner, const void *key, void *value,
                        assoc_policy policy) {
  Traversal *traversal = context;
  (void)owner, (void)key;
  if (traversal->result == 0 && (policy & ~(assoc_policy)ASSOC_SYSTEM) != ASSOC_ASSIGN) {
    traversal->result = traversal->visit(value, traversal->argument);
  }
}

static int traverse(PyObject *self, visitproc visit, void *argument) {
  Traversal traversal = {visit, argument, 0};
  CHECK(assoc_visit(store, self, visit_entry, &traversal) == ASSOC_OK);
  return traversal.result;
}

static int clear(PyObject *self) {
  assoc_dealloc(store, self);
  return 0;
}

static void dealloc(PyObject *self) {
  PyObject_GC_UnTrack(self);
  clear(self);
  ++deaths;
  PyObject_GC_Del(self);
}

static PyTypeObject node_type = {.ob_base = {PyObject_HEAD_INIT(NULL) 0},
                                 .tp_name = "Node",
                                 .tp_basicsize = sizeof(PyObject),
                                 .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
                                 .tp_new = PyType_GenericNew,
                                 .tp_traverse = traverse,
                                 .tp_clear = clear,
                                 .tp_dealloc = dealloc};

static PyObject *make_node(void) { return PyObject_CallNoArgs((PyObject *)&node_type); }

/* A node and a list hold each other, through so many entries. */
static void collect_a_cycle(assoc_policy policy, uintptr_t keys) {
  PyObject *node = make_node();
  PyObject *list = Py_BuildValue("[O]", node);
  for (uintptr_t key = 0; key < keys; ++key) {
    CHECK(assoc_set(store, node, (const void *)key, list, policy) == ASSOC_OK);
  }
  Py_DECREF(list);
  deaths = 0;
  PyGC_Collect();
  CHECK(PyList_Size(list) == 1);
  Py_DECREF(node);
  CHECK(deaths == 0);
  PyGC_Collect();
  CHECK(deaths == 1);
}

/* If an assigned entry looked held, the collector would take this list for garbage, and empty it.
 */
static void keep_an_assigned_list(void) {
  PyObject *node = make_node();
  PyObject *list = Py_BuildValue("[O]", node);
  CHECK(assoc_set(store, node, NULL, list, ASSOC_ASSIGN) == ASSOC_OK);
  Py_DECREF(node);
  deaths = 0;
  PyGC_Collect();
  CHECK(deaths == 0 && PyList_Size(list) == 1);
  Py_DECREF(list);
  CHECK(deaths == 1);
}

int main(void) {
  const assoc_host host = {.retain = retain, .release = release};
  store = assoc_create(&host);
  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  CHECK(!PyStatus_Exception(Py_InitializeFromConfig(&config)) && PyType_Ready(&node_type) == 0);
  for (uintptr_t keys = 1; keys < 300; keys *= 3) {
    collect_a_cycle(ASSOC_RETAIN_NONATOMIC, keys);
    collect_a_cycle(ASSOC_RETAIN_NONATOMIC | ASSOC_SYSTEM, keys);
  }
  keep_an_assigned_list();
  assoc_destroy(store);
  return Py_FinalizeEx();
}
