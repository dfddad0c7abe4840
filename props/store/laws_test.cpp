// The store through its C API, which is the only code of the store that these tests are built with.
#include "objects.hpp"

#include <assoc/assoc.h>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <rapidcheck/state.h>

#include <array>
#include <map>
#include <set>
#include <tuple>

namespace assoc::test {
namespace {

assoc_host counting_host() {
  assoc_host host{};
  host.retain = [](void *, void *object) { CountingHost::add_reference(object); };
  host.release = [](void *, void *object) { CountingHost::release(object); };
  host.autorelease = [](void *, void *object) { CountingHost::autorelease(object); };
  host.copy = [](void *, void *object) { return CountingHost::add_reference(object), object; };
  return host;
}

struct World {
  World() {
    assoc_host host = counting_host();
    host.context = this;
    host.notice = [](void *self, void *) { ++static_cast<World *>(self)->notices; };
    store = {assoc_create(&host), assoc_destroy};
  }

  std::array<Thing, 4> values;
  int notices = 0;
  std::unique_ptr<assoc_store, decltype(&assoc_destroy)> store{nullptr, assoc_destroy};
};

struct Held {
  int value;
  assoc_policy policy;
};
using Entries = std::map<std::pair<int, int>, Held>;

constexpr int owners = 3;
constexpr int keys = 20;

/// Every owner and key gives its own value, and every count is what the entries hold.
void assert_matches(const Entries &entries, World &world) {
  std::array<int, 4> counts{1, 1, 1, 1};
  for (int index = 0; index < owners * keys; ++index) {
    const auto found = entries.find({index / keys, index % keys});
    Thing *expected = found == entries.end() ? nullptr : &world.values[found->second.value];
    const bool gives_its_own =
        assoc_get(world.store.get(), owner(index / keys), address((index % keys) - 2)) == expected;
    RC_ASSERT(gives_its_own);
    if (expected != nullptr) {
      counts[found->second.value] += static_cast<int>(found->second.policy & 1);
    }
  }
  // Visits and owned gets come before the counts are checked, which they must leave as they were.
  using Visited = std::multiset<std::tuple<void *, const void *, void *, assoc_policy>>;
  const auto note = [](void *visited, void *who, const void *key, void *value,
                       assoc_policy policy) {
    static_cast<Visited *>(visited)->emplace(who, key, value, policy);
  };
  Visited expected;
  for (const auto &[place, held] : entries) { // EXTRA-4
    Thing *value = &world.values[held.value];
    expected.emplace(owner(place.first), address(place.second - 2), value, held.policy);
    const bool holds = (held.policy & 1) != 0;
    const bool gives_if_held =
        assoc_get_retained(world.store.get(), owner(place.first), address(place.second - 2)) ==
        (holds ? value : nullptr);
    RC_ASSERT(gives_if_held);
    value->references -= int{holds};
  }
  Visited by_owner; // EXTRA-5
  for (int index = 0; index < owners; ++index) {
    RC_ASSERT(assoc_visit(world.store.get(), owner(index), note, &by_owner) == ASSOC_OK);
  }
  Visited all;
  RC_ASSERT(assoc_visit_all(world.store.get(), note, &all) == ASSOC_OK);
  const bool visits_agree = by_owner == expected && all == expected;
  RC_ASSERT(visits_agree);
  for (std::size_t index = 0; index < counts.size(); ++index) {
    RC_ASSERT(world.values[index].references.load() == counts[index]);
  }
}

struct Set : rc::state::Command<Entries, World> {
  int who = *rc::gen::inRange(0, owners);
  int key = *rc::gen::inRange(0, keys);
  int value = *rc::gen::inRange(-1, 4);
  assoc_policy policy = *rc::gen::element<assoc_policy>(0, 1, 3, 0x301, 0x303, 0x10001, 0x10000);

  void apply(Entries &entries) const override {
    entries.erase({who, key});
    if (value >= 0) {
      entries[{who, key}] = {value, policy};
    }
  }
  void run(const Entries &before, World &world) const override {
    const int notices = world.notices;
    const bool had_none = before.lower_bound({who, 0}) == before.lower_bound({who + 1, 0});
    RC_ASSERT(assoc_set(world.store.get(), owner(who), address(key - 2),
                        value < 0 ? nullptr : &world.values[value], policy) == ASSOC_OK);
    // The notice shows whether the owner had a record, so set-nil must leave none.
    RC_ASSERT(world.notices - notices == int{had_none && value >= 0});
    assert_matches(nextState(before), world);
  }
  void show(std::ostream &out) const override {
    out << "set " << who << ' ' << key << ' ' << value << ' ' << policy;
  }
};

template <bool Dies> struct Clear : rc::state::Command<Entries, World> {
  int who = *rc::gen::inRange(0, owners);

  void apply(Entries &entries) const override {
    std::erase_if(entries, [&](const auto &entry) {
      return entry.first.first == who && (Dies || entry.second.policy < ASSOC_SYSTEM);
    });
  }
  void run(const Entries &before, World &world) const override {
    if constexpr (Dies) { // EXTRA-6
      const bool holds_any = std::ranges::any_of(before, [&](const auto &entry) {
        return entry.first.first == who && (entry.second.policy & 1) != 0;
      });
      RC_ASSERT(assoc_dealloc_and_report(world.store.get(), owner(who)) == int{holds_any});
    } else {
      assoc_remove_all(world.store.get(), owner(who));
      assoc_trim(world.store.get());
    }
    assert_matches(nextState(before), world);
  }
  void show(std::ostream &out) const override { out << (Dies ? "dealloc " : "remove ") << who; }
};

RC_GTEST_PROP(Store, OwnersAreIsolatedAndCountsBalance, ()) {
  World world;
  rc::state::check(Entries{}, world,
                   rc::state::gen::execOneOfWithArgs<Set, Set, Set, Set, Set, Set, Set, Set, Set,
                                                     Set, Clear<true>, Clear<false>>());
  world.store.reset();
  for (const Thing &value : world.values) {
    RC_ASSERT(value.references.load() == 1);
  }
}

TEST(Store, RefusalsChangeNothing) {
  Thing value;
  assoc_host host = counting_host();
  host.forbids = [](void *, void *who) { return int{who == owner(1)}; };
  assoc_store *store = assoc_create(&host);
  void *result = &value;
  const auto make = [](void *) -> void * { return ADD_FAILURE(), nullptr; };
  EXPECT_EQ(assoc_set(store, nullptr, nullptr, &value, ASSOC_RETAIN), ASSOC_NIL_OWNER);
  EXPECT_EQ(assoc_set(store, nullptr, nullptr, nullptr, ASSOC_RETAIN), ASSOC_OK);
  EXPECT_EQ(assoc_set(store, owner(1), nullptr, &value, ASSOC_RETAIN), ASSOC_FORBIDDEN);
  EXPECT_EQ(assoc_set(store, owner(0), nullptr, &value, 5), ASSOC_UNKNOWN_POLICY);
  EXPECT_EQ(assoc_compare_and_set(store, owner(0), nullptr, &value, &value, ASSOC_RETAIN),
            ASSOC_MISMATCH);
  EXPECT_EQ(assoc_compare_and_set(store, owner(1), nullptr, nullptr, &value, ASSOC_RETAIN),
            ASSOC_FORBIDDEN);
  EXPECT_EQ(assoc_get_or_create(store, owner(1), nullptr, ASSOC_RETAIN, make, nullptr, &result),
            ASSOC_FORBIDDEN);
  EXPECT_EQ(assoc_get_or_create(store, owner(0), nullptr, ASSOC_ASSIGN, make, nullptr, &result),
            ASSOC_UNKNOWN_POLICY);
  EXPECT_EQ(result, nullptr);
  EXPECT_EQ(assoc_keys(store, owner(0), nullptr, 0), 0U);
  EXPECT_EQ(value.references, 1);
  std::set<std::string> texts;
  for (int status = ASSOC_OK; status <= ASSOC_MISMATCH + 1; ++status) {
    texts.insert(assoc_describe(static_cast<assoc_status>(status)));
  }
  EXPECT_EQ(texts.size(), 7U);
  assoc_destroy(store);
}

TEST(Store, RefusesThePoliciesThatItsHostCannotServe) {
  Thing value;
  for (const bool pools : {false, true}) {
    assoc_host host = counting_host();
    pools ? static_cast<void>(host.copy = nullptr) : static_cast<void>(host.autorelease = nullptr);
    assoc_store *store = assoc_create(&host);
    const auto accepts = [&](assoc_policy policy, Thing *given) {
      return assoc_set(store, owner(0), nullptr, given, policy) == ASSOC_OK;
    };
    EXPECT_TRUE(accepts(ASSOC_COPY, nullptr) && accepts(ASSOC_RETAIN_NONATOMIC, &value));
    EXPECT_EQ(accepts(ASSOC_RETAIN, &value), pools);
    EXPECT_EQ(accepts(ASSOC_COPY_NONATOMIC, &value), !pools);
    EXPECT_FALSE(accepts(ASSOC_COPY, &value));
    assoc_dealloc(store, owner(0));
    EXPECT_EQ(value.references, 1);
    assoc_destroy(store);
  }
}

TEST(Store, MarksBeforeItStores) {
  Thing value;
  static assoc_store *store = nullptr;
  static int marks_with_no_entry = 0;
  assoc_host host = counting_host();
  host.mark = [](void *, void *who) {
    marks_with_no_entry += int{assoc_keys(store, who, nullptr, 0) == 0};
  };
  store = assoc_create(&host);
  assoc_set(store, owner(0), nullptr, &value, ASSOC_ASSIGN);
  EXPECT_EQ(marks_with_no_entry, 1);
  assoc_destroy(store);
}

TEST(Store, RejectsAnIncompleteOrNewerHost) {
  assoc_host lacking = counting_host();
  lacking.release = nullptr;
  assoc_host newer = counting_host();
  newer.reserved[0] = [] {};
  for (const assoc_host *host : {&lacking, &newer, static_cast<assoc_host *>(nullptr)}) {
    errno = 0;
    EXPECT_EQ(assoc_create(host), nullptr);
    EXPECT_EQ(errno, EINVAL);
  }
}

TEST(Store, DestroyReleasesWhatAReleaseAdds) {
  World world;
  assoc_store *store = world.store.get();
  world.values[0].on_release = [&] {
    for (std::uintptr_t region = 1; region < 50; ++region) {
      assoc_set(store, address(region << 20), nullptr, &world.values[1],
                ASSOC_RETAIN | ASSOC_SYSTEM);
    }
  };
  assoc_set(store, owner(0), nullptr, world.values.data(), ASSOC_RETAIN);
  world.store.reset();
  EXPECT_EQ(world.values[1].references, 1);
}

} // namespace
} // namespace assoc::test
