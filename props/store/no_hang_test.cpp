// Correct programs that a store with simpler locking would hang.
#include "objects.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

namespace assoc::test {
namespace {

using TestStore = Store<CountingHost>;

/// The alarm turns a hang into a failure.
class NoHang : public testing::Test {
protected:
  NoHang() { alarm(20); }
  ~NoHang() override { alarm(0); }
};

/// Runs `between` after every store that a writer makes, as if the writer had been stopped there.
struct StoppingPlatform : dense::NativePlatform {
  static inline std::function<void()> between;

  template <class T> static void store(T &cell, std::type_identity_t<T> value) {
    NativePlatform::store(cell, value);
    if (auto run = std::exchange(between, nullptr)) {
      run();
      between = std::move(run);
    }
  }
  static void back_off(unsigned /*attempt*/) { std::abort(); }
};

TEST_F(NoHang, AStoppedWriterDelaysNoGetOrVisit) { // THREAD-4, EXTRA-5
  using Entries = std::map<std::pair<void *, const void *>, void *>;
  std::array<Thing, 2> values;
  Store<CountingHost, StoppingPlatform> store;
  Entries before;
  Entries after;
  const auto look = [&] {
    Entries visited;
    for (void *who : {owner(0), owner(1), owner(2)}) {
      store.visit(who, [&](const void *key, void *value, Policy) {
        ASSERT_TRUE(visited.emplace(std::pair{who, key}, value).second);
      });
    }
    ASSERT_TRUE(visited == before || visited == after);
    for (const Entries *entries : {&before, &after}) {
      for (const auto &[place, value] : *entries) {
        ASSERT_EQ(store.get(place.first, place.second),
                  visited.contains(place) ? visited[place] : nullptr);
      }
    }
    before = visited; // Once the change has shown, it must not go away.
  };
  const auto set = [&](int who, int key, Thing *value, Policy policy) {
    after.erase({owner(who), address(key)});
    if (value != nullptr) {
      after[{owner(who), address(key)}] = value;
    }
    store.set(owner(who), address(key), value, policy);
    ASSERT_EQ(before, after);
  };
  StoppingPlatform::between = look;
  for (int key = 0; key < 40; ++key) {
    set(key < 38 ? 0 : key - 37, key, values.data(), Policy::retain_nonatomic);
  }
  for (const Policy policy : {Policy::assign, as_system(Policy::assign), Policy::copy_nonatomic}) {
    set(0, 1, &values[dense::is_system(policy) ? 0 : 1], policy);
    set(1, 38, &values[dense::is_system(policy) ? 0 : 1], policy);
  }
  for (int key = 0; key < 35; ++key) {
    set(0, key, nullptr, Policy::assign);
  }
  std::erase_if(after, [](const auto &entry) { return entry.first.first == owner(0); });
  store.remove_all(owner(0));
  EXPECT_EQ(before, after);
  StoppingPlatform::between = nullptr;
}

TEST_F(NoHang, AVisitOutlastsAWriterThatNeverRests) { // EXTRA-5
  static std::function<void()> on_load;
  struct Platform : dense::NativePlatform {
    static dense::Word load(const dense::Word &cell) {
      if (auto run = std::exchange(on_load, nullptr)) {
        run();
        on_load = std::move(run);
      }
      return NativePlatform::load(cell);
    }
    static bool compare_exchange(std::uint64_t &cell, std::uint64_t expected,
                                 std::uint64_t desired) {
      on_load = nullptr; // The visit has given up racing.
      return NativePlatform::compare_exchange(cell, expected, desired);
    }
    using NativePlatform::load;
  };
  Thing value;
  Store<CountingHost, Platform> store;
  store.set(owner(0), nullptr, &value, Policy::assign);
  on_load = [&] { store.set(owner(1), nullptr, &value, Policy::assign); };
  int visited = 0;
  store.visit(owner(0), [&](const void *, void *, Policy) { ++visited; });
  EXPECT_EQ(visited, 1);
  EXPECT_FALSE(std::exchange(on_load, nullptr));
}

TEST_F(NoHang, RetainMayUseTheStoreAndItsValueOutlivesIt) { // THREAD-2
  for (int depth = 1; depth <= 3; ++depth) {
    std::array<Thing, 2> values;
    TestStore store;
    for (int key = 0; key < 3; ++key) {
      store.set(owner(0), address(key), &values[key / 2], Policy::retain);
    }
    store.host().on_retain = [&, left = depth]() mutable {
      if (--left > 0) {
        EXPECT_EQ(store.get(owner(0), nullptr), values.data());
      } else {
        store.remove_all(owner(0));
        EXPECT_EQ(values[0].references, 3);
        EXPECT_EQ(values[1].references, 1);
      }
    };
    EXPECT_EQ(store.get(owner(0), nullptr), values.data());
    EXPECT_EQ(values[0].references, 1);
  }
}

TEST_F(NoHang, RetainMayWaitForALockThatAWriterHolds) { // THREAD-2
  std::recursive_mutex counts;
  std::atomic<int> waiting = 0;
  Thing old;
  Thing fresh;
  TestStore store;
  store.set(owner(0), nullptr, &old, Policy::retain);
  store.host().on_retain = [&] {
    ++waiting;
    const std::scoped_lock guard(counts);
  };
  {
    const auto get = [&] { EXPECT_EQ(store.get(owner(0), nullptr), &old); };
    std::array<std::jthread, 3> getters;
    const std::scoped_lock guard(counts);
    std::ranges::generate(getters, [&] { return std::jthread(get); });
    while (waiting != 3) {
      std::this_thread::yield();
    }
    store.set(owner(0), nullptr, &fresh, Policy::retain);
    EXPECT_EQ(store.get(owner(0), nullptr), &fresh);
    EXPECT_EQ(old.references, 2);
  }
  EXPECT_EQ(old.references, 1);
}

/// Runs `work` on a thread that is cancelled at its first cancellation point. FAULT-6
void run_cancelled(std::function<void()> work) {
  const auto start = [](void *function) -> void * {
    pthread_cancel(pthread_self());
    (*static_cast<std::function<void()> *>(function))();
    pthread_testcancel();
    return nullptr;
  };
  pthread_t thread{};
  void *result = nullptr;
  pthread_create(&thread, nullptr, start, &work);
  pthread_join(thread, &result);
  EXPECT_EQ(result, PTHREAD_CANCELED);
}

TEST_F(NoHang, WaitingForALockIsNoCancellationPoint) { // FAULT-6
  /// Every lock is busy for long enough that its waiter sleeps.
  struct Platform : dense::NativePlatform {
    static bool compare_exchange(std::uint64_t &cell, std::uint64_t expected,
                                 std::uint64_t desired) {
      back_off(100);
      return NativePlatform::compare_exchange(cell, expected, desired);
    }
  };
  Thing value;
  auto store = std::make_unique<Store<CountingHost, Platform>>();
  run_cancelled([&] {
    for (int index = 0; index < 30; ++index) {
      store->set(owner(index / 20), address(index), &value, Policy::retain);
    }
    store->dealloc(owner(0));
  });
  EXPECT_EQ(value.references, 11);
  store->dealloc(owner(1));
}

TEST_F(NoHang, CancellationInTheHostLeaksNothing) { // FAULT-6
#ifndef __GLIBC__
  GTEST_SKIP() << "Only glibc unwinds the stack of a cancelled thread.";
#endif
  using Call = std::function<void(std::optional<TestStore> &)>;
  for (const Call &call :
       std::initializer_list<Call>{[](auto &store) { store->dealloc(owner(0)); },
                                   [](auto &store) { store->remove_all(owner(0)); },
                                   [](auto &store) { store->get(owner(0), nullptr); },
                                   [](auto &store) { store.reset(); }}) {
    Thing value;
    std::optional<TestStore> store(std::in_place);
    for (int key = 0; key < 20; ++key) {
      store->set(owner(0), address(key), &value, Policy::retain);
    }
    store->host().on_retain = value.on_release = pthread_testcancel;
    run_cancelled([&] { call(store); });
    store.reset();
    EXPECT_EQ(value.references, 1);
  }
}

/// The host's fork handlers, which do nothing until a test fills them in.
struct Handlers {
  std::function<void()> prepare, parent, child;
};
std::array<Handlers *, 2> handlers{};

template <int Which> void install_handlers() {
  static constexpr auto run = [](std::function<void()> Handlers::*handler) {
    if (handlers[Which] != nullptr) {
      (handlers[Which]->*handler)();
    }
  };
  pthread_atfork([] { run(&Handlers::prepare); }, [] { run(&Handlers::parent); },
                 [] { run(&Handlers::child); });
}
constexpr int before_ours = 0;
constexpr int after_ours = 1;
[[gnu::constructor(101)]] void install_before_ours() { install_handlers<before_ours>(); }

/// Forks many times while another thread repeats `work`. Each child runs `check`.
void fork_beside(const std::function<void()> &work, const std::function<bool()> &check) {
  const std::jthread worker([&](const std::stop_token &stop) {
    while (!stop.stop_requested()) {
      work();
      std::this_thread::yield();
    }
  });
  for (int round = 0; round < 20; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(10);
      _exit(check() ? 0 : 1);
    }
    int status = 0;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

TEST_F(NoHang, ForkHandlersMayLockWhatRetainLocksAndUseTheStore) { // FAULT-4
  install_handlers<after_ours>();
  for (const int which : {before_ours, after_ours}) {
    std::mutex counts;
    Thing value;
    TestStore store;
    std::optional<TestStore> made_meanwhile;
    store.set(owner(0), nullptr, &value, Policy::retain);
    store.host().on_retain = [&] { const std::scoped_lock guard(counts); };
    const auto use_stores = [&] {
      made_meanwhile.emplace();
      for (int key = 0; key < 20; ++key) {
        store.set(owner(1), address(key), &value, Policy::assign);
      }
      store.dealloc(owner(1));
    };
    const auto finish = [&] { counts.unlock(), use_stores(); };
    Handlers own{[&] { use_stores(), counts.lock(); }, finish, [&] { alarm(10), finish(); }};
    handlers[which] = &own;
    const auto work = [&] {
      store.get(owner(0), nullptr);
      // A host whose handlers come after ours may even hold its lock round a set.
      if (which == after_ours) {
        const std::scoped_lock guard(counts);
        store.set(owner(2), nullptr, &value, Policy::assign);
      }
    };
    fork_beside(work, [&] {
      const int before = value.references;
      store.dealloc(owner(0)); // No pin of the missing thread may take this reference.
      return value.references == before - 1;
    });
    handlers[which] = nullptr;
  }
}

} // namespace
} // namespace assoc::test
