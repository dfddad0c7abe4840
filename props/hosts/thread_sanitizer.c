/* One thread fills in values and sets them, and another reads them by each call that gives one.
 * With an argument, the writer also writes after its set, which is a real race. THREAD-8 */
#include "check.h"

#include <assoc/assoc.h>

#include <pthread.h>
#include <sched.h>

enum { by_get, by_owned_get, by_get_or_create, by_visit, by_release, by_copy, ways };

static assoc_store *store;
static int values[ways];
static int copied;

static void retain(void *context, void *value) { (void)context, (void)value; }
static void release(void *context, void *value) { (void)context, CHECK(*(int *)value == 42); }
static void *make_nothing(void *context) { return context; }

static void *copy(void *context, void *value) {
  (void)context;
  copied = *(int *)value;
  return &copied;
}

static void note(void *found, void *owner, const void *key, void *value, assoc_policy policy) {
  (void)owner, (void)key, (void)policy;
  *(void **)found = value;
}

/* Each value is also its own owner. */
static void *try_to_read(int way) {
  void *owner = &values[way];
  void *found = NULL;
  switch (way) {
  case by_owned_get:
    return assoc_get_retained(store, owner, NULL);
  case by_get_or_create:
    assoc_get_or_create(store, owner, NULL, ASSOC_RETAIN_NONATOMIC, make_nothing, NULL, &found);
    return found;
  case by_visit:
    assoc_visit(store, owner, note, (void *)&found);
    return found;
  case by_release:
    return assoc_dealloc_and_report(store, owner) ? owner : NULL;
  default:
    return assoc_get(store, owner, NULL);
  }
}

static void *read_values(void *unused) {
  for (int way = 0; way < ways; ++way) {
    const int *value = NULL;
    while ((value = try_to_read(way)) == NULL) {
      sched_yield();
    }
    CHECK(*value == 42);
  }
  return unused;
}

int main(int argc, char **argv) {
  (void)argv;
  const assoc_host host = {.retain = retain, .release = release, .copy = copy};
  store = assoc_create(&host);
  pthread_t reader;
  pthread_create(&reader, NULL, read_values, NULL);
  for (int way = 0; way < ways; ++way) {
    const assoc_policy held = way == by_copy ? ASSOC_COPY_NONATOMIC : ASSOC_RETAIN_NONATOMIC;
    values[way] = 42;
    assoc_set(store, &values[way], NULL, &values[way], way == by_get ? ASSOC_ASSIGN : held);
    if (argc > 1) {
      *(volatile int *)&values[way] = 42;
    }
  }
  pthread_join(reader, NULL);
  assoc_destroy(store);
  return 0;
}
