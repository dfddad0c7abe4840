/* Boehm's collector does not search the store's memory, so the host lists the values as roots. It
 * does that with the world stopped, and the writing thread may be stopped with a lock held. EXTRA-5
 */
#define GC_THREADS
#include "check.h"

#include <assoc/assoc.h>
#include <gc/gc.h>
#include <gc/gc_mark.h>

#include <pthread.h>
#include <stdatomic.h>

enum { owner_count = 1000, collections = 100 };

static assoc_store *store;
static char owners[owner_count];
static GC_push_other_roots_proc push_threads;
static atomic_int is_done;
static atomic_uintptr_t steps;
/* The collector clears each of these when its value is collected, and does not follow them. */
static GC_hidden_pointer watched[owner_count];

static void do_nothing(void *context, void *object) { (void)context, (void)object; }

static void push_value(void *context, void *owner, const void *key, void *value,
                       assoc_policy policy) {
  (void)context, (void)owner, (void)key;
  if ((policy & ~(assoc_policy)ASSOC_SYSTEM) != ASSOC_ASSIGN) {
    GC_push_all_eager((void *)&value, (void *)(&value + 1));
  }
}

static void push_roots(void) {
  push_threads();
  CHECK(assoc_visit_all(store, push_value, NULL) == ASSOC_OK);
}

/* Keeps every owner's record moving, in the shard that the collector visits. */
static void *add_and_erase_keys(void *unused) {
  for (uintptr_t step = 0; !is_done; steps = ++step) {
    const uintptr_t key = 1 + (step / owner_count % 20);
    void *value = step / owner_count / 20 % 2 == 0 ? owners : NULL;
    assoc_set(store, &owners[step % owner_count], (const void *)key, value, ASSOC_ASSIGN);
  }
  return unused;
}

static void *give_values(void *unused) {
  for (int index = 0; index < owner_count; ++index) {
    void *value = GC_MALLOC(16);
    watched[index] = GC_HIDE_POINTER(value);
    GC_general_register_disappearing_link((void **)&watched[index], value);
    const assoc_policy policy = ASSOC_RETAIN_NONATOMIC | (index % 2 == 0 ? ASSOC_SYSTEM : 0);
    CHECK(assoc_set(store, &owners[index], NULL, value, policy) == ASSOC_OK);
  }
  return unused;
}

static int count_survivors(void) {
  GC_gcollect();
  int count = 0;
  for (int index = 0; index < owner_count; ++index) {
    count += watched[index] != 0;
  }
  return count;
}

int main(void) {
  const assoc_host host = {.retain = do_nothing, .release = do_nothing};
  store = assoc_create(&host);
  GC_INIT();
  push_threads = GC_get_push_other_roots();
  GC_set_push_other_roots(push_roots);

  pthread_t thread;
  pthread_create(&thread, NULL, give_values, NULL); /* So that no pointer lingers on our stack. */
  pthread_join(thread, NULL);
  pthread_create(&thread, NULL, add_and_erase_keys, NULL);
  for (int round = 0; round < collections || steps < 100 * (uintptr_t)owner_count; ++round) {
    CHECK(count_survivors() == owner_count);
  }
  is_done = 1;
  pthread_join(thread, NULL);

  for (int index = 0; index < owner_count; ++index) {
    assoc_dealloc(store, &owners[index]);
  }
  CHECK(count_survivors() < owner_count / 10); /* A conservative collector may keep a few. */
  assoc_destroy(store);
  return 0;
}
