// What only the C++ API shows.
#include "objects.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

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

TEST(Store, MemoryComesBack) { // MEMORY-1
  Thing value;
  TestStore store;
  for (const bool one_owner : {false, true}) {
    const auto set_all = [&](void *given, std::uintptr_t from) {
      for (std::uintptr_t index = from; index < 200'000; ++index) {
        store.set(owner(one_owner ? 0 : index / 2), address(index), given,
                  Policy::retain_nonatomic);
      }
    };
    set_all(&value, 0);
    const std::size_t peak = store.resident_bytes();
    set_all(nullptr, 100);
    EXPECT_LT(store.resident_bytes(), peak / 10);
    set_all(nullptr, 0);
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
