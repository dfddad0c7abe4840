// The store's own code under a simulated weak memory model. With an argument, one of its memory
// orders is weakened to relaxed, and some scenario must then fail.
#include "simulator.hpp"

#include <assoc/store.hpp>

#include <array>
#include <cstdio>
#include <cstring>
#include <string_view>
#include <tuple>

namespace {

using assoc::Policy;
using simulator::check;

std::string_view weakened;

// Relacy replaces operator new, and abandons a failed run, so the heap's memory is static.
std::array<std::byte, 5 << 20> heap_memory;

struct SimulatedPlatform : assoc::dense::NativePlatform {
  static constexpr unsigned shard_bits = 1;
  static constexpr unsigned arena_bits = 0;
  static constexpr bool uses_vectors = false;

  /// The heap's memory is reused for things of other sizes, so there the unit is a word.
  template <class T> static simulator::Size size_of(const T &cell) {
    constexpr std::size_t bytes =
        sizeof(T); // NOLINT(bugprone-sizeof-expression): may be a pointer.
    const std::uintptr_t offset =
        reinterpret_cast<std::uintptr_t>(&cell) - reinterpret_cast<std::uintptr_t>(&heap_memory);
    return {bytes, offset < heap_memory.size() ? 8 : bytes};
  }
  template <class T> static T load(const T &cell) {
    return (T)simulator::load(&cell, size_of(cell), weakened != "load-acquire");
  }
  template <class T> static void store(T &cell, std::type_identity_t<T> value) {
    simulator::store(&cell, size_of(cell), (std::uint64_t)value, weakened != "store-release");
  }
  static bool compare_exchange(std::uint64_t &cell, std::uint64_t expected, std::uint64_t desired) {
    return simulator::compare_exchange(cell, expected, desired, weakened != "lock-acquire");
  }
  static void light_fence() { weakened != "light-fence" ? simulator::full_fence() : void(); }
  static void heavy_fence() { weakened != "heavy-fence" ? simulator::full_fence() : void(); }
  static void back_off(unsigned /*attempt*/) { simulator::yield(); }

  static std::byte *map(std::size_t /*bytes*/, std::size_t alignment) {
    return heap_memory.data() + (-reinterpret_cast<std::uintptr_t>(heap_memory.data()) % alignment);
  }
  static void unmap(std::byte * /*start*/, std::size_t /*bytes*/) {}
  static void use_large_pages(void * /*start*/, std::size_t /*bytes*/, bool /*wanted*/) {}
  static void discard(std::byte * /*start*/, std::size_t /*bytes*/) {}
};

// Values are the numbers from 1. Threads switch only inside the simulator, so a count is atomic.
std::array<int, 4> references;
alignas(8) std::uint64_t mark_word;

void *value(std::uintptr_t number) { return reinterpret_cast<void *>(number); }
int &count_of(void *object) { return references[reinterpret_cast<std::uintptr_t>(object)]; }

struct Host {
  static void retain(void *object) {
    simulator::load(&mark_word, {8, 8}, false); // A point at which threads can switch.
    check(count_of(object)++ > 0);
  }
  static void release(void *object) { check(count_of(object)-- > 0); }
  static void autorelease(void * /*object*/) {}
  static void *copy(void *object) { return object; }
  static void mark(void * /*owner*/) { simulator::store(&mark_word, {8, 8}, 1, false); }
  static bool is_marked(void * /*owner*/) {
    return simulator::load(&mark_word, {8, 8}, false) != 0;
  }
};

using Store = assoc::Store<Host, SimulatedPlatform>;
alignas(Store) std::array<std::byte, sizeof(Store)> storage;
Store *store = nullptr;

void *const owner = value(0x1000);
const void *key(std::uintptr_t number) { return value(8 * number); }

/// An owner in the other shard.
void *stranger() {
  const auto shard = [](void *object) {
    return assoc::dense::spread(assoc::dense::disguise_owner(object) >> 12, 1);
  };
  std::uintptr_t address = 0x10000;
  while (shard(value(address)) == shard(owner)) {
    address += 0x10000;
  }
  return value(address);
}

template <int Keys> void start() {
  references.fill(1);
  mark_word = 0;
  store = new (storage.data()) Store;
  for (int number = 0; number < Keys; ++number) {
    store->set(owner, key(number), value(1), Policy::assign);
  }
}

void finish() { store->~Store(); }
void assign(void *who, std::uintptr_t number, std::uintptr_t given) {
  store->set(who, key(number), value(given), Policy::assign);
}
void *get(std::uintptr_t number) { return store->get(owner, key(number)); }

/// Thread 0 gets key 0, which always has value 1, while thread 1 runs `Write`.
template <void (*Write)()> void get_against(unsigned thread) {
  thread == 0 ? check(get(0) == value(1)) : Write();
}

void add_key() { assign(owner, 50, 2); }
void add_owner() { assign(value(0x1100), 0, 2); }

void start_with_five_owners() {
  start<1>();
  for (std::uintptr_t neighbour = 1; neighbour < 5; ++neighbour) {
    assign(value(0x1000 + (16 * neighbour)), 0, 2);
  }
}

void start_about_to_shrink() {
  start<37>();
  for (int number = 4; number < 37; ++number) {
    assign(owner, number, 0);
  }
}

/// The owner's table is freed, and an owner in another shard reuses it with another value.
void free_and_reuse(unsigned thread) {
  if (thread == 0) {
    check(get(0) != value(2));
  } else {
    store->remove_all(owner);
    for (int number = 0; number < 5; ++number) {
      assign(stranger(), number, 2);
    }
  }
}

void reuse_the_record(unsigned thread) {
  if (thread == 0) {
    check(get(0) != value(2));
  } else {
    store->dealloc(owner);
    add_owner();
  }
}

void publish(unsigned thread) { // THREAD-8
  if (thread == 1) {
    simulator::write_plain(0, 7);
    assign(owner, 0, 2);
  } else if (get(0) == value(2)) {
    check(simulator::read_plain(0) == 7);
  }
}

void start_with_the_only_reference() {
  start<0>();
  store->set(owner, key(0), value(1), Policy::retain);
  Host::release(value(1));
}

void atomic_get_against_replace(unsigned thread) { // THREAD-2
  if (thread == 0) {
    check(count_of(get(0)) > 0);
  } else {
    store->set(owner, key(0), value(2), Policy::retain);
  }
}

/// The get keeps its reference. Whichever thread ends up with the entry's must have released it.
void finish_with_the_old_value_released() {
  check(references[1] + references[2] == 3);
  finish();
}

void owned_get_against_remove(unsigned thread) { // EXTRA-4
  if (thread == 1) {
    store->remove_all(owner);
  } else if (void *got = store->get_retained(owner, key(0))) {
    Host::release(got);
  }
}

void get_against_a_change_to_atomic(unsigned thread) { // THREAD-2
  if (thread == 1) {
    store->set(owner, key(0), value(2), Policy::retain);
  } else if (get(0) == value(2)) {
    check(references[2] == 3);
  }
}

template <Policy Given> void move_the_key() { store->set(owner, key(0), value(1), Given); }
constexpr Policy system_assign = assoc::as_system(Policy::assign);

void compare_and_set(unsigned thread) { // THREAD-6
  store->compare_and_set(owner, key(0), nullptr, value(thread + 1), Policy::retain);
}

void visit_against_remove(unsigned thread) { // EXTRA-5
  int count = 0;
  if (thread == 0) {
    store->visit(owner,
                 [&](const void *, void *given, Policy) { check(given == value(1)), ++count; });
    check(count == 0 || count == 2);
  } else {
    store->remove_all(owner);
  }
}

void plain_get_against_atomic_get(unsigned thread) {
  thread == 0 ? check(get(1) == value(1)) : check(get(0) == value(2));
}

void remove_against_a_first_set(unsigned thread) { // THREAD-5
  if (thread == 1) {
    assign(owner, 0, 1);
  } else if (get(0) != nullptr) {
    store->remove_all(owner);
    check(get(0) == nullptr);
  }
}

void first_set(unsigned thread) {
  store->set(owner, key(0), value(thread + 1), Policy::retain);
} // THREAD-3

void finish_with_one_entry() {
  check(references[1] + references[2] == 3 && store->owner_count() == 1);
  assign(owner, 0, 0);
  check(get(0) == nullptr && references[1] + references[2] == 2);
  finish();
}

constexpr std::array<simulator::Scenario, 19> scenarios{{
    {"get against set", start<1>, publish, finish},
    {"get against a second key", start<1>, get_against<add_key>, finish},
    {"get against a fifth key", start<4>, get_against<add_key>, finish},
    {"get against growth of the keys", start<13>, get_against<add_key>, finish},
    {"get against growth of the owners", start_with_five_owners, get_against<add_owner>, finish},
    {"get against shrinking", start_about_to_shrink, get_against<[] { assign(owner, 3, 0); }>,
     finish},
    {"get against reuse of a table", start<5>, free_and_reuse, finish},
    {"get against reuse of a record", start<1>, reuse_the_record, finish},
    {"atomic get against replace", start_with_the_only_reference, atomic_get_against_replace,
     finish_with_the_old_value_released},
    {"owned get against remove", start_with_the_only_reference, owned_get_against_remove,
     [] { check(references[1] == 0), finish(); }},
    {"get against a change to atomic", start<1>, get_against_a_change_to_atomic, finish},
    {"get against a move to the system entries", start<1>, get_against<move_the_key<system_assign>>,
     finish},
    {"get against a move from the system entries",
     [] { start<0>(), move_the_key<system_assign>(); }, get_against<move_the_key<Policy::assign>>,
     finish},
    {"two compare-and-sets", start<0>, compare_and_set, finish_with_one_entry},
    {"visit against remove", start<2>, visit_against_remove, finish},
    {"get against atomic get",
     [] { start<2>(), store->set(owner, key(0), value(2), Policy::retain); },
     plain_get_against_atomic_get, finish},
    {"remove against a first set", start<0>, remove_against_a_first_set, finish},
    {"two first sets", start<0>, first_set, finish_with_one_entry},
    {"two second keys", start<1>, [](unsigned thread) { assign(owner, thread + 1, 2); },
     [] { check(store->keys(owner, {}) == 3), finish(); }},
}};

} // namespace

int main(int argc, char **argv) {
  weakened = argc > 1 ? argv[1] : "";
  for (const simulator::Scenario &scenario : scenarios) {
    if (!simulator::run(scenario, 20'000)) {
      std::printf("caught by: %s\n", scenario.name);
      std::ignore = std::fflush(stdout);
      std::_Exit(1);
    }
  }
  std::printf("%zu scenarios pass\n", scenarios.size());
}
