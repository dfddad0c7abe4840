/* Times libobjc2's own associations beside libassoc-objc2's, in turns, in one process.
 *
 * usage: bench_libobjc2 LIBOBJC2 ADD_ON
 *
 * Each side is loaded into a linker name space of its own, so it has its own copy of the runtime.
 * A figure is the least CPU time for one operation over all turns. */
#include <dlfcn.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { OWNERS = 1000, KEYS = 3, ROUNDS = 20, TURNS = 150 };
enum { ASSIGN = 0, RETAIN_NONATOMIC = 1, COPY_NONATOMIC = 3, RETAIN = 0x301 };
enum { NONATOMIC_KEY, ATOMIC_KEY, ASSIGNED_KEY, ABSENT_KEY };

typedef void *id;

typedef struct {
  void *library;
  id (*create)(id, size_t);
  void (*release)(id);
  void (*set)(id, const void *, id, uintptr_t);
  id (*get)(id, const void *);
  void (*remove)(id);
  void *(*push)(void);
  void (*pop)(void *);
  id its_class;
  id value;
  const void *selector;
  id owners[OWNERS];
} Side;

static char keys[KEYS + 1];

static void *need(void *found) {
  if (found == NULL) {
    (void)fprintf(stderr, "%s\n", dlerror());
    exit(2);
  }
  return found;
}

#define FUNCTION(side, name, type) ((type)need(dlsym((side)->library, name)))

static void nothing(void) {}

static void make_class(Side *side) {
  void *(*selector)(const char *) = FUNCTION(side, "sel_registerName", void *(*)(const char *));
  bool (*add_method)(id, void *, void *, const char *) =
      FUNCTION(side, "class_addMethod", bool (*)(id, void *, void *, const char *));
  side->its_class =
      FUNCTION(side, "objc_allocateClassPair", id(*)(id, const char *, size_t))(NULL, "Root", 0);
  /* Each of these functions ignores the selector that a method is also given. */
  const char *const methods[][3] = {{"retain", "objc_retain_fast_np", "@@:"},
                                    {"copy", "objc_retain_fast_np", "@@:"},
                                    {"release", "objc_release_fast_np", "v@:"},
                                    {"dealloc", "object_dispose", "v@:"}};
  for (size_t index = 0; index < sizeof methods / sizeof *methods; ++index) {
    add_method(side->its_class, selector(methods[index][0]),
               FUNCTION(side, methods[index][1], void *), methods[index][2]);
  }
  add_method(side->its_class, selector("_ARCCompliantRetainRelease"), (void *)nothing, "v@:");
  FUNCTION(side, "objc_registerClassPair", void (*)(id))(side->its_class);
}

static void open_side(Side *side, const char *library) {
  side->library = need(dlmopen(LM_ID_NEWLM, library, RTLD_NOW));
#define LOAD(field, name) side->field = FUNCTION(side, name, __typeof__(side->field))
  LOAD(create, "class_createInstance");
  LOAD(release, "objc_release");
  LOAD(set, "objc_setAssociatedObject");
  LOAD(get, "objc_getAssociatedObject");
  LOAD(remove, "objc_removeAssociatedObjects");
  LOAD(push, "objc_autoreleasePoolPush");
  LOAD(pop, "objc_autoreleasePoolPop");
  make_class(side);
  side->selector = FUNCTION(side, "sel_registerTypedName_np",
                            void *(*)(const char *, const char *))("label", "@@:");
  side->value = side->create(side->its_class, 0);
  for (int index = 0; index < OWNERS; ++index) {
    side->owners[index] = side->create(side->its_class, 0);
  }
}

static void fill(const Side *side) {
  const uintptr_t policies[KEYS] = {RETAIN_NONATOMIC, RETAIN, ASSIGN};
  for (int index = 0; index < OWNERS * KEYS; ++index) {
    side->set(side->owners[index / KEYS], &keys[index % KEYS], side->value, policies[index % KEYS]);
  }
  for (int index = 0; index < OWNERS; ++index) {
    side->set(side->owners[index], side->selector, side->value, RETAIN_NONATOMIC);
  }
}

#define OPERATION(name, statements)                                                                \
  static void name(const Side *side) {                                                             \
    for (int index = 0; index < OWNERS; ++index) {                                                 \
      id owner = side->owners[index];                                                              \
      statements;                                                                                  \
    }                                                                                              \
  }
OPERATION(nonatomic_get, side->get(owner, &keys[NONATOMIC_KEY]))
OPERATION(selector_get, side->get(owner, side->selector))
OPERATION(atomic_get, side->get(owner, &keys[ATOMIC_KEY]))
OPERATION(assigned_get, side->get(owner, &keys[ASSIGNED_KEY]))
OPERATION(absent_key_get, side->get(owner, &keys[ABSENT_KEY]))
OPERATION(no_entries_get, owner = side->value; side->get(owner, keys))
OPERATION(assign_set, side->set(owner, &keys[ASSIGNED_KEY], side->value, ASSIGN))
OPERATION(nonatomic_set, side->set(owner, &keys[NONATOMIC_KEY], side->value, RETAIN_NONATOMIC))
OPERATION(copy_set, side->set(owner, &keys[NONATOMIC_KEY], side->value, COPY_NONATOMIC))
OPERATION(atomic_set, side->set(owner, &keys[ATOMIC_KEY], side->value, RETAIN))
OPERATION(set_and_remove, side->set(owner, keys, side->value, RETAIN_NONATOMIC);
          side->remove(owner))
OPERATION(first_set_and_dealloc, owner = side->create(side->its_class, 0);
          side->set(owner, keys, side->value, RETAIN_NONATOMIC); side->release(owner))
OPERATION(plain_life, owner = side->create(side->its_class, 0); side->release(owner))

static double cpu_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The pool's pop is included, because it is part of the cost of a get that autoreleases. */
static double time_turn(const Side *side, void (*operation)(const Side *)) {
  fill(side);
  const double start = cpu_nanoseconds();
  for (int round = 0; round < ROUNDS; ++round) {
    void *pool = side->push();
    operation(side);
    side->pop(pool);
  }
  return (cpu_nanoseconds() - start) / (ROUNDS * OWNERS);
}

int main(int count, char **arguments) {
  if (count != 3) {
    (void)fputs("usage: bench_libobjc2 LIBOBJC2 ADD_ON\n", stderr);
    return 2;
  }
  static Side stock;
  static Side add_on;
  open_side(&stock, arguments[1]);
  open_side(&add_on, arguments[2]);

  const struct {
    const char *name;
    void (*run)(const Side *);
  } operations[] = {{"Get, nonatomic", nonatomic_get},
                    {"Get, nonatomic, with a selector as the key", selector_get},
                    {"Get, atomic", atomic_get},
                    {"Get, assigned", assigned_get},
                    {"Get of an absent key", absent_key_get},
                    {"Get on an object with no entries", no_entries_get},
                    {"Replace, assigned", assign_set},
                    {"Replace, nonatomic", nonatomic_set},
                    {"Replace, copy", copy_set},
                    {"Replace, atomic", atomic_set},
                    {"Set and remove", set_and_remove},
                    {"Alloc, first set and dealloc", first_set_and_dealloc},
                    {"Alloc and dealloc with no entries", plain_life}};
  puts("| Operation | libobjc2, ns | Add-on, ns | Speed-up |\n|---|---|---|---|");
  for (size_t index = 0; index < sizeof operations / sizeof *operations; ++index) {
    double theirs = INFINITY;
    double ours = INFINITY;
    for (int turn = 0; turn < TURNS; ++turn) {
      theirs = fmin(theirs, time_turn(&stock, operations[index].run));
      ours = fmin(ours, time_turn(&add_on, operations[index].run));
    }
    printf("| %s | %.1f | %.1f | %.2f |\n", operations[index].name, theirs, ours, theirs / ours);
  }
  return 0;
}
