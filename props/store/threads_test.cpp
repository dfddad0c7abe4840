#include "objects.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <random>
#include <thread>
#include <vector>

#include <sys/wait.h>
#include <unistd.h>

namespace assoc::test {
namespace {

using TestStore = Store<CountingHost>;

/// Keeps a few thousand owners gaining and losing entries, some under keys never used before.
void churn_once(TestStore &store, std::minstd_rand &random, Thing &value) {
  void *who = owner(random() % 6000);
  switch (random() % 8) {
  case 0:
    store.dealloc(who);
    break;
  case 1:
  case 2:
    store.get(who, address(random() % 4));
    break;
  default:
    store.set(who, address(random() % 2 == 0 ? random() % 4 : random()), &value, Policy::retain);
  }
}

TEST(Threads, ASetPublishesWhatWasWrittenBefore) { // THREAD-8
  std::vector<int> payloads(20'000);
  TestStore store;
  const std::jthread writer([&] {
    for (int &payload : payloads) {
      payload = 7;
      store.set(owner(0), nullptr, &payload, Policy::assign);
    }
  });
  for (const int *seen = nullptr; seen != &payloads.back();) {
    seen = static_cast<int *>(store.get(owner(0), nullptr));
    ASSERT_TRUE(seen == nullptr || *seen == 7);
  }
}

TEST(Threads, AGetFindsItsKeyWhileTablesAreFreedAndReused) { // THREAD-4
  Thing kept;
  Thing other;
  TestStore store;
  store.set(owner(0), address(1), &kept, Policy::retain_nonatomic);
  store.set(owner(0), address(2), &kept, Policy::retain);
  std::atomic<bool> done = false;
  const std::jthread writer([&] {
    for (int round = 0; round < 1500; ++round) {
      for (Thing *given : {&other, static_cast<Thing *>(nullptr)}) {
        for (std::uintptr_t index = 3; index < 43; ++index) {
          store.set(owner(round % 2 * index), address(index), given, Policy::assign);
        }
      }
    }
    done = true;
  });
  for (std::uintptr_t round = 0; !done; ++round) {
    ASSERT_EQ(store.get(owner(0), address(round % 16 == 0 ? 2 : 1)), &kept);
  }
}

TEST(Threads, SixteenOnOneLockAllFinishAndExit) { // THREAD-9
  Thing value;
  TestStore store;
  for (int generation = 0; generation < 2; ++generation) {
    std::vector<std::jthread> threads;
    threads.reserve(16);
    for (int index = 0; index < 16; ++index) {
      threads.emplace_back([&, index] {
        for (int round = 0; round < 5000; ++round) {
          store.set(owner(index), address(round % 7), &value, Policy::retain);
          EXPECT_EQ(store.get(owner(index), address(round % 7)), &value);
        }
      });
    }
  }
  for (int index = 0; index < 16; ++index) {
    store.dealloc(owner(index));
  }
  EXPECT_EQ(value.references, 1);
}

TEST(Threads, AWaiterSleepsWhileTheHolderIsStalled) { // THREAD-9
  static std::atomic<unsigned> attempts;
  struct Platform : dense::NativePlatform {
    static void back_off(unsigned attempt) {
      const auto start = std::chrono::steady_clock::now();
      NativePlatform::back_off(attempt);
      // A busy machine can only make a sleep longer.
      const bool slept = std::chrono::steady_clock::now() - start >= std::chrono::microseconds(50);
      EXPECT_TRUE(++attempts <= 16 || slept);
    }
  };
  dense::SeqLock<Platform> lock;
  lock.lock();
  const std::jthread waiter([&] { const dense::SeqLock<Platform>::Guard guard(lock); });
  while (attempts < 200) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  lock.unlock();
}

TEST(Threads, AForkedChildCanUseEveryEntry) { // FAULT-4
  Thing value;
  TestStore store;
  const std::jthread writer([&](const std::stop_token &stop) {
    for (std::minstd_rand random(1); !stop.stop_requested();) {
      churn_once(store, random, value);
    }
  });
  for (int round = 0; round < 40; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(10);
      for (int index = 0; index < 6000; ++index) {
        store.set(owner(index), address(99), &value, Policy::retain);
        store.dealloc(owner(index));
      }
      // The writer may have been holding one new reference, or one owner's old ones.
      _exit(store.owner_count() == 0 && value.references >= 1 && value.references < 200 ? 0 : 1);
    }
    int status = 0;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

TEST(Threads, ChurnLeavesMemoryFlat) { // MEMORY-1
  const char *seconds = std::getenv("ASSOC_CHURN_SECONDS");
  const auto end = std::chrono::steady_clock::now() +
                   std::chrono::seconds(seconds == nullptr ? 0 : std::stoi(seconds));
  Thing value;
  TestStore store;
  std::size_t settled = 0;
  std::size_t most = 0;
  unsigned round = 0;
  for (; round < 6 || std::chrono::steady_clock::now() < end; ++round) {
    const auto work = [&](unsigned seed) {
      std::minstd_rand random(seed);
      for (int step = 0; step < 100'000; ++step) {
        churn_once(store, random, value);
      }
    };
    std::array{std::jthread(work, (2 * round) + 1), std::jthread(work, (2 * round) + 2)}[0].join();
    settled = round <= 2 ? store.resident_bytes() : settled;
    most = std::max(most, store.resident_bytes());
  }
  std::cout << round << " rounds; settled at " << settled << " bytes, most " << most << ", last "
            << store.resident_bytes() << '\n';
  EXPECT_LT(most, 2 * settled);
}

} // namespace
} // namespace assoc::test
