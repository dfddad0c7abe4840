// Races, made repeatable: a rival call runs whole, before each load in turn of the call under test.
#include "objects.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <utility>

namespace assoc::test {
namespace {

struct InterleavingPlatform : dense::NativePlatform {
  static inline std::function<void()> rival;
  static inline int loads_left = 0;
  static inline std::set<const std::uint64_t *> locks;

  /// A rival would wait while a lock is held, so those loads do not count.
  template <class T> static T load(const T &cell) {
    const auto is_held = [](const std::uint64_t *lock) { return *lock % 2 == 1; };
    if (rival && std::ranges::none_of(locks, is_held) && loads_left-- == 0) {
      std::exchange(rival, nullptr)();
    }
    return NativePlatform::load(cell);
  }
  static bool compare_exchange(std::uint64_t &cell, std::uint64_t expected, std::uint64_t desired) {
    locks.insert(&cell);
    return NativePlatform::compare_exchange(cell, expected, desired);
  }
};

struct World {
  /// Key 0 has the first value, unless there are no keys.
  World(int keys, Policy policy) {
    InterleavingPlatform::locks.clear();
    for (int key = 0; key < keys; ++key) {
      store.set(owner(0), address(key), values.data(), policy);
    }
  }

  /// The number of a value, or -1 for null.
  int number_of(void *value) {
    return value == nullptr ? -1 : static_cast<int>(&thing_at(value) - values.data());
  }
  int get() { return number_of(store.get(owner(0), nullptr)); }
  int set(int value, Policy policy) {
    return static_cast<int>(store.set(owner(0), nullptr, &values[value], policy));
  }

  std::array<Thing, 3> values;
  Store<CountingHost, InterleavingPlatform> store;
};

using Call = int (*)(World &);

constexpr std::array<Call, 7> calls{
    [](World &world) { return world.get(); },
    [](World &world) { return world.set(1, Policy::retain); },
    [](World &world) { return world.set(2, Policy::retain_nonatomic); },
    [](World &world) { return world.set(2, as_system(Policy::retain)); },
    [](World &world) { return int(world.store.set(owner(0), nullptr, nullptr, Policy::assign)); },
    [](World &world) { return world.store.remove_all(owner(0)), 0; },
    [](World &world) {
      const auto make = [&] { return ++world.values[1].references, &world.values[1]; };
      return world.number_of(world.store.get_or_create(owner(0), {}, Policy::retain, make).value);
    },
};

/// The two replies, the key's value afterwards, and each value's count.
using Outcome = std::array<int, 6>;
Outcome outcome_of(World &world, int reply, int rival_reply) {
  auto &[first, second, third] = world.values;
  return {reply, rival_reply, world.get(), first.references, second.references, third.references};
}

void expect_one_order_or_the_other(int keys, Policy policy, Call call, Call rival) {
  std::set<Outcome> allowed;
  for (const bool rival_is_first : {false, true}) {
    World world(keys, policy);
    const int first = (rival_is_first ? rival : call)(world);
    const int second = (rival_is_first ? call : rival)(world);
    allowed.insert(rival_is_first ? outcome_of(world, second, first)
                                  : outcome_of(world, first, second));
  }
  for (int loads = 0;; ++loads) {
    World world(keys, policy);
    int rival_reply = 0;
    InterleavingPlatform::loads_left = loads;
    InterleavingPlatform::rival = [&] { rival_reply = rival(world); };
    const int reply = call(world);
    if (std::exchange(InterleavingPlatform::rival, nullptr)) {
      return;
    }
    ASSERT_TRUE(allowed.contains(outcome_of(world, reply, rival_reply))) << loads << " loads";
  }
}

TEST(Interleavings, EachPairOfCallsIsLinearizable) { // THREAD-1, THREAD-4, THREAD-5, THREAD-6
  for (const auto &[keys, policy] : {std::pair{0, Policy::retain},
                                     {1, Policy::retain_nonatomic},
                                     {4, Policy::retain},
                                     {1, as_system(Policy::retain)}}) {
    for (const Call &call : calls) {
      for (const Call &rival : calls) {
        SCOPED_TRACE(testing::Message() << keys << " keys, call " << &call - calls.data()
                                        << ", rival " << &rival - calls.data());
        expect_one_order_or_the_other(keys, policy, call, rival);
      }
    }
  }
}

TEST(Interleavings, ABareOwnersDeallocIgnoresItsNeighbours) {
  for (int loads = 0; loads < 12; ++loads) {
    World world(1, Policy::retain);
    InterleavingPlatform::loads_left = loads;
    InterleavingPlatform::rival = [&] {
      world.set(1, Policy::retain);
      InterleavingPlatform::loads_left = 3;
      InterleavingPlatform::rival = [&] { world.set(2, Policy::retain); };
    };
    EXPECT_FALSE(world.store.dealloc(owner(1)));
    InterleavingPlatform::rival = nullptr;
  }
}

TEST(Pins, ALateCollectorLeavesTheNextGetsReferencesAlone) { // THREAD-2
  dense::Pins<dense::NativePlatform> pins;
  dense::Pin spare;
  dense::Pin &pin = pins.put_in(address(1), spare);
  EXPECT_EQ(pins.give_reference(address(1)), &pin);
  EXPECT_EQ(pins.collect(pin).references, 0U);
  EXPECT_TRUE(pins.take_out(pin));
  EXPECT_EQ(pins.collect(pin).references, 1U);
}

} // namespace
} // namespace assoc::test
