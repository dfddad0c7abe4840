/* GObject has neither pools nor copies. One thread replaces a value while another uses it. EXTRA-4
 */
#include "check.h"

#include <assoc/assoc.h>
#include <glib-object.h>

enum { rounds = 100000 };

static assoc_store *store;
static GObject *owner;
static char key;
static gint deaths;
static gint has_read;
static gint is_done;

static void retain(void *context, void *object) {
  (void)context;
  CHECK(G_IS_OBJECT(object) && g_atomic_int_get(&G_OBJECT(object)->ref_count) > 0);
  g_object_ref(object);
}

static void release(void *context, void *object) {
  (void)context;
  g_object_unref(object);
}

static void on_death(void *context, GObject *object) {
  (void)context;
  g_atomic_int_inc(&deaths);
  assoc_dealloc(store, object);
}

static GObject *make_object(void) {
  GObject *object = g_object_new(G_TYPE_OBJECT, NULL);
  g_object_weak_ref(object, on_death, NULL);
  g_object_set_data(object, "self", object);
  return object;
}

static void *read_values(void *unused) {
  while (!g_atomic_int_get(&is_done)) {
    GObject *value = assoc_get_retained(store, owner, &key);
    if (value != NULL) {
      CHECK(g_object_get_data(value, "self") == value);
      g_object_unref(value);
      g_atomic_int_set(&has_read, 1);
    }
  }
  return unused;
}

int main(void) {
  const assoc_host host = {.retain = retain, .release = release};
  store = assoc_create(&host);
  owner = make_object();
  GThread *reader = g_thread_new("reader", read_values, NULL);
  int made = 1;
  for (; made < rounds || !g_atomic_int_get(&has_read); ++made) {
    GObject *value = make_object();
    CHECK(assoc_set(store, owner, &key, value, ASSOC_RETAIN_NONATOMIC) == ASSOC_OK);
    g_object_unref(value);
  }
  g_atomic_int_set(&is_done, 1);
  g_thread_join(reader);
  CHECK(deaths == made - 2);
  g_object_unref(owner);
  CHECK(deaths == made);
  assoc_destroy(store);
  return 0;
}
