// Lack of memory and exceptions, each injected at every point where it can occur.
#include "objects.hpp"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <set>
#include <stdexcept>

namespace assoc::dense {

struct FailingPlatform : NativePlatform {};

/// Stands in for the heap, which asks the system for memory too seldom to fail at every point.
template <> class Heap<FailingPlatform> {
public:
  static inline long allocations_left = 0;

  static std::size_t usable_bytes(std::size_t bytes) { return bytes; }
  std::byte *allocate(std::size_t bytes) {
    if (allocations_left-- <= 0) {
      return nullptr;
    }
    auto *block = static_cast<std::byte *>(operator new(bytes, line));
    live_.insert(block);
    return block;
  }
  void free(std::byte *block, std::size_t /*bytes*/) {
    live_.erase(block);
    operator delete(block, line);
  }
  template <class Visit> void for_each_lock(Visit /*visit*/) {}
  ~Heap() {
    std::ranges::for_each(live_, [](std::byte *block) { operator delete(block, line); });
  }
  Heap() = default;
  Heap(const Heap &) = delete;
  Heap &operator=(const Heap &) = delete;

private:
  static constexpr std::align_val_t line{64};
  std::set<std::byte *> live_;
};

} // namespace assoc::dense

namespace assoc::test {
namespace {

using FailingHeap = dense::Heap<dense::FailingPlatform>;

/// Gives how many sets ran out of memory.
int fill_and_empty(long allocations) { // FAULT-1, FAULT-2
  FailingHeap::allocations_left = allocations;
  std::array<Thing, 2> values;
  Store<CountingHost, dense::FailingPlatform> store;
  std::map<std::pair<void *, void *>, void *> expected;
  int refusals = 0;
  const auto set = [&](int who, int key, Thing &value, Policy policy) {
    const auto create = [&] {
      return store
          .get_or_create(owner(who), address(key), policy,
                         [&] { return ++value.references, &value; })
          .status;
    };
    const Status status = key % 2 == 0 || expected.contains({owner(who), address(key)})
                              ? store.set(owner(who), address(key), &value, policy)
                              : create();
    EXPECT_TRUE(status == Status::ok || status == Status::out_of_memory);
    refusals += int{status != Status::ok};
    if (status == Status::ok) {
      expected[{owner(who), address(key)}] = &value;
    }
  };
  for (int index = 0; index < 120; ++index) {
    set(index % 3 == 0 ? index / 3 : index % 3, index, values[0],
        index % 5 == 0 ? Policy::copy : Policy::retain);
  }
  for (int key = 1; key < 30; key += 3) {
    set(1, key, values[1], as_system(Policy::retain));
  }
  for (const auto &[place, value] : expected) {
    EXPECT_EQ(store.get(place.first, place.second), value);
  }
  EXPECT_EQ(values[0].references + values[1].references, 2 + int(expected.size()));

  FailingHeap::allocations_left = 0;
  for (int key = 0; key < 120; ++key) {
    EXPECT_EQ(store.set(owner(2), address(key), nullptr, Policy::assign), Status::ok);
  }
  for (int who = 0; who < 40; ++who) {
    store.remove_all(owner(who));
  }
  EXPECT_EQ(values[0].references, 1);
  store.dealloc(owner(1));
  EXPECT_EQ(values[1].references, 1);
  EXPECT_EQ(store.owner_count(), 0U);
  return refusals;
}

TEST(Faults, EachAllocationMayFail) {
  long allocations = 0;
  while (fill_and_empty(allocations) > 0) {
    ++allocations;
  }
  EXPECT_GT(allocations, 10);
}

TEST(Faults, AnOwnerKeepsItsKeysIfItCannotGrow) { // FAULT-1
  for (std::uintptr_t neighbours = 0; neighbours < 40; ++neighbours) {
    for (const std::uintptr_t keys : {1, 4, 13, 36}) {
      FailingHeap::allocations_left = 1000;
      Thing value;
      Store<CountingHost, dense::FailingPlatform> store;
      for (std::uintptr_t index = 0; index < keys + neighbours; ++index) {
        store.set(owner(index < keys ? 0 : index), address(index), &value, Policy::retain);
      }
      FailingHeap::allocations_left = static_cast<long>(neighbours % 2);
      const bool stored = store.set(owner(0), address(99), &value, Policy::retain) == Status::ok;
      EXPECT_EQ(store.keys(owner(0), {}), keys + stored);
      EXPECT_EQ(value.references, 1 + keys + neighbours + stored);
    }
  }
}

struct ScarcePlatform : dense::NativePlatform {
  static inline int chunks_left = 0;
  static std::byte *map(std::size_t bytes, std::size_t alignment) {
    return chunks_left-- > 0 ? NativePlatform::map(bytes, alignment) : nullptr;
  }
};

TEST(Faults, TheSystemMayHaveNoMemory) { // FAULT-1
  for (const int chunks : {0, 1}) {
    ScarcePlatform::chunks_left = chunks;
    Thing value;
    Store<CountingHost, ScarcePlatform> store;
    int stored = 0;
    while (store.set(owner(stored), nullptr, &value, Policy::retain) == Status::ok) {
      ++stored;
    }
    EXPECT_EQ(stored > 0, chunks > 0);
    EXPECT_EQ(value.references, 1 + stored);
  }
}

struct NarrowPlatform : dense::NativePlatform {
  static constexpr unsigned key_count_bits = 6;
  static constexpr unsigned place_bits = 10;
};

TEST(Faults, ASetPastALimitChangesNothing) { // FAULT-1
  for (const bool one_owner : {false, true}) {
    Thing value;
    Store<CountingHost, NarrowPlatform> store;
    const auto owner_of = [&](int index) { return owner(one_owner ? 0 : index); };
    const auto set = [&](int index) {
      return store.set(owner_of(index), address(index), &value, Policy::retain_nonatomic);
    };
    int stored = 0;
    while (stored < 1000 && set(stored) == Status::ok) {
      ++stored;
    }
    EXPECT_GE(stored, 64);
    EXPECT_LT(stored, 1000);
    EXPECT_EQ(set(stored), Status::out_of_memory);
    EXPECT_EQ(value.references, 1 + stored);
    for (int index = 0; index <= stored; ++index) {
      EXPECT_EQ(store.get(owner_of(index), address(index)), index < stored ? &value : nullptr);
    }
  }
}

TEST(Faults, AVisitNeedsMemoryOnlyForManyEntries) {
  ScarcePlatform::chunks_left = 100;
  Thing value;
  Store<CountingHost, ScarcePlatform> store;
  for (std::uintptr_t index = 0; index < 129; ++index) {
    store.set(owner(index % 2), address(index), &value, Policy::retain);
  }
  ScarcePlatform::chunks_left = 0;
  int visited = 0;
  const auto count = [&](const void *, void *, Policy) { ++visited; };
  EXPECT_EQ(store.visit(owner(0), count), Status::out_of_memory);
  EXPECT_EQ(store.visit(owner(1), count), Status::ok);
  EXPECT_EQ(visited, 64);
}

[[noreturn]] void fail() { throw std::runtime_error("injected"); }

/// Each test ends by using the store again, which hangs if a lock is still held. FAULT-3
class Exceptions : public testing::Test {
protected:
  void TearDown() override {
    store.host() = {};
    for (Thing &value : values) {
      value.on_release = nullptr;
    }
    store.dealloc(owner(0));
    for (const Thing &value : values) {
      EXPECT_EQ(value.references, 1);
    }
  }

  std::array<Thing, 5> values;
  Store<CountingHost> store;
};

TEST_F(Exceptions, FromCopyLeaveTheOldValue) {
  store.set(owner(0), nullptr, values.data(), Policy::retain);
  store.host().on_copy = fail;
  EXPECT_THROW(store.set(owner(0), nullptr, &values[1], Policy::copy), std::runtime_error);
  EXPECT_THROW(store.compare_and_set(owner(0), nullptr, values.data(), &values[1], Policy::copy),
               std::runtime_error);
  EXPECT_THROW(store.get_or_create(owner(0), address(1), Policy::copy,
                                   [&] { return ++values[1].references, &values[1]; }),
               std::runtime_error);
  EXPECT_EQ(store.get(owner(0), nullptr), values.data());
}

TEST_F(Exceptions, FromRetainLeaveNoPin) {
  store.set(owner(0), nullptr, values.data(), Policy::retain);
  store.host().on_retain = fail;
  EXPECT_THROW(store.get(owner(0), nullptr), std::runtime_error);
  EXPECT_THROW(store.get_or_create(owner(0), address(1), Policy::copy,
                                   [&] { return ++values[1].references, &values[1]; }),
               std::runtime_error);
}

TEST_F(Exceptions, FromTheNoticeLeaveTheNewValue) {
  store.host().on_notice = fail;
  EXPECT_THROW(store.set(owner(0), nullptr, values.data(), Policy::retain), std::runtime_error);
  EXPECT_EQ(store.get(owner(0), nullptr), values.data());
  store.remove_all(owner(0));
  EXPECT_THROW(store.get_or_create(owner(0), nullptr, Policy::retain,
                                   [&] { return ++values[1].references, &values[1]; }),
               std::runtime_error);
  EXPECT_EQ(store.get(owner(0), nullptr), &values[1]);
}

TEST_F(Exceptions, FromReleasingTheOldValueLeaveTheNewOne) {
  values[0].on_release = fail;
  for (Thing *fresh : {&values[1], static_cast<Thing *>(nullptr)}) {
    store.set(owner(0), nullptr, values.data(), Policy::retain);
    EXPECT_THROW(store.set(owner(0), nullptr, fresh, Policy::retain), std::runtime_error);
    EXPECT_EQ(store.get(owner(0), nullptr), fresh);
  }
}

TEST_F(Exceptions, FromALoneValueStopNoLaterRound) {
  values[1].on_release = fail;
  values[0].on_release = [&] { store.set(owner(0), nullptr, &values[1], Policy::retain), fail(); };
  store.set(owner(0), nullptr, values.data(), Policy::retain);
  EXPECT_THROW(store.dealloc(owner(0)), std::runtime_error);
  EXPECT_EQ(store.owner_count(), 0U);
}

TEST_F(Exceptions, DuringDestructionAreDiscarded) {
  Store<CountingHost> doomed;
  for (std::uintptr_t index = 0; index < values.size(); ++index) {
    values[index].on_release = fail;
    doomed.set(owner(index / 2), address(index), &values[index], Policy::retain);
  }
}

TEST_F(Exceptions, FromAnyOfABatchStopNoOtherRelease) {
  for (const bool dies : {false, true}) {
    for (unsigned throwers = 1; throwers < 16; ++throwers) {
      for (unsigned index = 0; index < 4; ++index) {
        store.set(owner(0), address(index), &values[index],
                  dies && index == 3 ? as_system(Policy::retain) : Policy::retain);
        values[index].on_release = [&, throws = ((throwers >> index) & 1) != 0] {
          store.set(owner(0), address(9), dies ? &values[4] : nullptr, Policy::retain);
          throws ? fail() : void();
        };
      }
      EXPECT_THROW(dies ? static_cast<void>(store.dealloc(owner(0))) : store.remove_all(owner(0)),
                   std::runtime_error);
      for (const Thing &value : values) {
        ASSERT_EQ(value.references, 1);
      }
    }
  }
}

} // namespace
} // namespace assoc::test
