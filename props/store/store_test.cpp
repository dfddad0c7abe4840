// What only the C++ API shows.
#include "objects.hpp"
#include "resident.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include <unistd.h>

namespace assoc::test {
namespace {

using TestStore = Store<CountingHost>;

TEST(Store, SetNilLeavesNoRecord) {
  Thing value;
  TestStore store;
  for (void *given : {static_cast<void *>(&value), static_cast<void *>(nullptr)}) {
    for (std::uintptr_t key = 0; key < 40; ++key) {
      store.set(owner(0), address(key), given, Policy::retain);
    }
    EXPECT_EQ(store.owner_count(), given == nullptr ? 0U : 1U);
  }
  EXPECT_EQ(store.get(owner(1), nullptr), nullptr);
  EXPECT_EQ(store.owner_count(), 0U);
}

TEST(Store, ACompareSeesEntriesOfBothKinds) { // EXTRA-1, SYSTEM-1
  Thing value;
  TestStore store;
  for (const Policy policy : {Policy::retain, as_system(Policy::retain)}) {
    EXPECT_EQ(store.compare_and_set(owner(0), nullptr, nullptr, &value, policy), Status::ok);
    EXPECT_EQ(store.compare_and_set(owner(0), nullptr, nullptr, &value, policy), Status::mismatch);
    EXPECT_EQ(store.compare_and_set(owner(0), nullptr, &value, nullptr, policy), Status::ok);
  }
  EXPECT_EQ(value.references, 1);
}

/// Notes what the store maps, so that the system can be asked how much of it is resident.
struct WatchedPlatform : dense::NativePlatform {
  static inline std::vector<std::span<std::byte>> mapped;

  static std::byte *map(std::size_t bytes, std::size_t alignment) {
    return mapped.emplace_back(NativePlatform::map(bytes, alignment), bytes).data();
  }
};

class Memory : public testing::Test { // MEMORY-1
protected:
  Memory() { WatchedPlatform::mapped.clear(); }

  static std::size_t resident() {
    std::size_t bytes = 0;
    for (const auto range : WatchedPlatform::mapped) {
      bytes += resident_bytes_in(range.data(), range.size());
    }
    return bytes;
  }
  void set_all(std::uintptr_t from, std::uintptr_t to, void *given, bool one_owner = false) {
    for (std::uintptr_t index = from; index < to; ++index) {
      store.set(owner(one_owner ? 0 : index / 2), address(index), given, Policy::retain_nonatomic);
    }
  }
  /// Gives the bytes in use after the filling.
  std::size_t fill_and_drain(std::uintptr_t entries) {
    set_all(0, entries, &value);
    const std::size_t peak = store.resident_bytes();
    set_all(0, entries, nullptr);
    return peak;
  }

  Thing value;
  Store<CountingHost, WatchedPlatform> store;
};

TEST_F(Memory, ComesBackAfterAOneOffPeak) {
  for (const bool one_owner : {false, true}) {
    set_all(0, 200'000, &value, one_owner);
    const std::size_t peak = resident();
    set_all(100, 200'000, nullptr, one_owner);
    EXPECT_LT(resident(), peak / 10);
    set_all(0, 100, nullptr, one_owner);
  }
}

TEST_F(Memory, IsKeptForARepeatedPeakUntilItIsTrimmed) {
  fill_and_drain(40'000);
  const std::size_t peak = fill_and_drain(40'000);
  fill_and_drain(40'000);
  EXPECT_GT(store.resident_bytes(), peak * 8 / 10);
  set_all(0, 10, &value);
  store.trim();
  EXPECT_LT(resident(), peak / 10);
  EXPECT_EQ(store.get(owner(4), address(9)), &value);
}

TEST_F(Memory, ThatWasKeptGoesWhenThePeaksStop) {
  constexpr std::uintptr_t entries = 4000; // Their owners share a shard.
  const auto keep_one_owner_busy = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      fill_and_drain(2);
    }
  };
  const auto fill_wide = [&](void *given) {
    for (std::uintptr_t index = 0; index < 5 * entries; ++index) {
      store.set(owner(index / 10), address(index % 10), given, Policy::retain_nonatomic);
    }
  };
  for (Thing *given :
       {&value, static_cast<Thing *>(nullptr), &value, static_cast<Thing *>(nullptr)}) {
    fill_wide(given);
  }
  keep_one_owner_busy(100);
  const std::size_t kept = store.resident_bytes();
  EXPECT_GT(kept, 400'000U);
  keep_one_owner_busy(20'000);
  EXPECT_LT(store.resident_bytes(), kept / 2);
}

TEST_F(Memory, ASmallStoreTakesLittleAddressSpace) {
  set_all(0, 1, &value);
  ASSERT_EQ(WatchedPlatform::mapped.size(), 1U);
  EXPECT_LE(WatchedPlatform::mapped[0].size(), 64U << 10);
  EXPECT_LT(sizeof(store), 68U << 10);
}

/// Counts the locks taken.
struct LockCountingPlatform : dense::NativePlatform {
  static inline int locks = 0;
  static bool compare_exchange(std::uint64_t &cell, std::uint64_t expected, std::uint64_t desired) {
    return ++locks, NativePlatform::compare_exchange(cell, expected, desired);
  }
};

TEST(Store, ASystemEntryLeavesItsNeighboursOnTheFastPaths) {
  Thing value;
  Store<CountingHost, LockCountingPlatform> store;
  const auto locks_to_clear_nothing = [&] {
    LockCountingPlatform::locks = 0;
    for (int index = 0; index < 1000; ++index) {
      store.set(owner(index), address(1), nullptr, Policy::assign);
    }
    return LockCountingPlatform::locks;
  };
  store.set(owner(0), nullptr, &value, as_system(Policy::retain));
  EXPECT_LT(locks_to_clear_nothing(), 100);
  store.dealloc(owner(0));
  EXPECT_EQ(locks_to_clear_nothing(), 0);
}

TEST(Store, KeepsPointersToValuesButNotToOwnersOrKeys) { // MEMORY-2
  WatchedPlatform::mapped.clear();
  std::array<Thing, 3> things;
  auto &[its_owner, key, value] = things;
  Store<CountingHost, WatchedPlatform> store;
  const auto pointers_to = [](const void *object) {
    std::size_t count = 0;
    for (const auto range : WatchedPlatform::mapped) {
      for (std::size_t offset = 0; offset < range.size(); offset += sizeof(object)) {
        count += WatchedPlatform::load(reinterpret_cast<void *&>(range[offset])) == object ? 1 : 0;
      }
    }
    return count;
  };
  store.set(&its_owner, &key, &value, Policy::retain);
  for (std::uintptr_t index = 1; index < 50; ++index) {
    store.set(&its_owner, address(index), address(1), Policy::assign);
    ASSERT_EQ(pointers_to(&value), 1U);
    ASSERT_EQ(pointers_to(&its_owner) + pointers_to(&key), 0U);
  }
  store.dealloc(&its_owner);
  EXPECT_EQ(pointers_to(&value), 0U);
}

TEST(Store, AHostNeedsOnlyRetainAndRelease) { // EXTRA-4
  struct LeastHost {
    static void retain(void *object) { ++thing_at(object).references; }
    static void release(void *object) { --thing_at(object).references; }
  };
  static constexpr Key<Thing> key{Policy::retain_nonatomic};
  Thing value;
  Store<LeastHost> store;
  for (const Policy policy : {Policy::retain, Policy::copy_nonatomic}) {
    EXPECT_EQ(store.set(owner(0), &key, &value, policy), Status::unknown_policy);
  }
  EXPECT_EQ(store.get_retained(owner(0), key), nullptr);
  EXPECT_EQ(store.set(owner(0), key, &value), Status::ok);
  EXPECT_EQ(store.get_retained(owner(0), key), &value);
  EXPECT_EQ(value.references, 3);
}

TEST(Store, AVisitorMayChangeTheStoreAndMakesNoHostCall) { // EXTRA-5
  Thing value;
  TestStore store;
  for (std::uintptr_t index = 0; index < 3000; ++index) {
    store.set(address((1 + (index % 5)) << 20), address(index), &value, Policy::copy);
  }
  store.host().on_retain = store.host().on_copy = [] { ADD_FAILURE(); };
  std::set<const void *> seen;
  const auto erase = [&](void *who, const void *key, void *given, Policy policy) {
    EXPECT_TRUE(seen.insert(key).second && given == &value && policy == Policy::copy);
    store.set(who, key, nullptr, policy);
  };
  EXPECT_EQ(store.visit_all(erase), Status::ok);
  EXPECT_EQ(seen.size(), 3000U);
  EXPECT_EQ(value.references, 1);
}

TEST(Store, ANilCopyIsNoValueToVisitOrRelease) { // EXTRA-5, EXTRA-6
  struct NilCopyingHost : CountingHost {
    static void *copy(void * /*object*/) { return nullptr; }
  };
  Thing value;
  Store<NilCopyingHost> store;
  store.set(owner(0), nullptr, &value, Policy::copy);
  store.set(owner(0), address(1), &value, Policy::assign);
  store.visit(owner(0), [](const void *key, void *, Policy) { EXPECT_EQ(key, address(1)); });
  std::array<const void *, 1> keys{};
  EXPECT_EQ(store.keys(owner(0), {}) + store.keys(owner(0), keys), 2U);
  EXPECT_EQ(keys[0], address(1));
  EXPECT_EQ(store.get_retained(owner(0), nullptr), nullptr);
  EXPECT_FALSE(store.dealloc(owner(0)));
  EXPECT_EQ(store.owner_count(), 0U);
}

TEST(Store, RemoveAndDeallocSkipAnUnmarkedOwner) {
  struct MarkingHost : CountingHost {
    bool marked = false;
    void mark(void * /*owner*/) { marked = true; }
    [[nodiscard]] bool is_marked(const void *who) const {
      EXPECT_NE(who, nullptr);
      return marked;
    }
  };
  Thing value;
  Store<MarkingHost> store;
  store.set(owner(0), nullptr, &value, Policy::retain);
  EXPECT_EQ(store.set(owner(0), nullptr, nullptr, Policy{2}), Status::unknown_policy);
  EXPECT_FALSE(store.dealloc(nullptr));
  EXPECT_FALSE(store.dealloc(owner(1)));
  store.host().marked = false;
  store.remove_all(owner(0));
  EXPECT_FALSE(store.dealloc(owner(0)));
  store.host().marked = true;
  EXPECT_TRUE(store.dealloc(owner(0)));
}

TEST(Store, DeallocReleasesEveryMixOfShapesWithSystemEntriesLast) { // SYSTEM-2, EXTRA-6
  for (const int ordinary_keys : {0, 1, 4, 13, 30}) {
    for (const int system_keys : {0, 1, 4, 13, 30}) {
      Thing ordinary;
      Thing system;
      system.on_release = [&] { EXPECT_EQ(ordinary.references, 1); };
      TestStore store;
      for (int key = 0; key < ordinary_keys + system_keys; ++key) {
        key < system_keys ? store.set(owner(0), address(key), &system, as_system(Policy::retain))
                          : store.set(owner(0), address(key), &ordinary, Policy::retain);
      }
      EXPECT_EQ(store.dealloc(owner(0)), ordinary_keys + system_keys != 0);
      EXPECT_EQ(ordinary.references + system.references, 2);
    }
  }
}

TEST(Store, ScatteredOwnersTakeLittleMemory) { // MEMORY-1
  Thing value;
  TestStore store;
  for (std::uintptr_t index = 0; index < 4000; ++index) {
    store.set(address((index + 1) << 17), nullptr, &value, Policy::assign);
  }
  EXPECT_LT(store.resident_bytes(), 4000U * 100);
}

TEST(Store, TypedKeysKeepTypeAndPolicy) {
  static constexpr Key<Thing> held{Policy::retain_nonatomic};
  static constexpr Key<Thing> assigned{Policy::assign};
  Thing first;
  Thing second;
  TestStore store;
  store.set(owner(0), assigned, &first);
  EXPECT_EQ(store.get(owner(0), held), nullptr);
  EXPECT_EQ(store.get_or_create(owner(0), held, [] { return nullptr; }).value, nullptr);
  const auto made =
      store.get_or_create(owner(0), held, [&] { return ++second.references, &second; });
  EXPECT_EQ(made.value, &second);
  EXPECT_EQ(second.references, 2);
  EXPECT_EQ(store.compare_and_set(owner(0), held, &second, nullptr), Status::ok);
  EXPECT_EQ(second.references, 1);
  const Thing *typed = store.get(owner(0), assigned);
  EXPECT_EQ(typed, &first);
  EXPECT_EQ(first.references, 1);
}

TEST(Store, StoresMayEndInAnyOrderBeforeAFork) { // FAULT-4
  auto older = std::make_unique<TestStore>();
  TestStore newer;
  older.reset();
  EXPECT_EXIT(std::_Exit(static_cast<int>(newer.owner_count())), testing::ExitedWithCode(0), "");
}

// FAULT-5
bool round_trips() {
  static Thing value;
  TestStore store;
  return store.set(owner(0), nullptr, &value, Policy::assign) == Status::ok &&
         store.get(owner(0), nullptr) == &value;
}
const bool worked_before_main = round_trips();
bool try_at_exit = false;

// This runs after every static object's destructor.
[[gnu::destructor]] void at_the_very_end() {
  if (try_at_exit) {
    alarm(2);
    std::_Exit(round_trips() ? 7 : 1);
  }
}

TEST(Store, WorksDuringStaticInitialisationAndAtExit) {
  EXPECT_TRUE(worked_before_main);
  EXPECT_EXIT((try_at_exit = true, std::exit(0)), testing::ExitedWithCode(7), "");
}

} // namespace
} // namespace assoc::test
