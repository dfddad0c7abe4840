#include "table_oracle.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <rapidcheck/state.h>

#include <set>

namespace assoc::dense {
namespace {

using Ids = std::set<Word>;

/// Puts or erases a run of ids. Those from -8 to 8 include every marker that other tables reserve.
template <class Oracle, bool Puts> struct Run : rc::state::Command<Ids, Oracle> {
  Word first = static_cast<Word>(*rc::gen::inRange(-8, 100));
  Word count = *rc::gen::inRange<Word>(1, 60);

  void apply(Ids &ids) const override {
    for (Word id = first; id != first + count; ++id) {
      Puts ? static_cast<void>(ids.insert(id)) : static_cast<void>(ids.erase(id));
    }
  }
  void run(const Ids &before, Oracle &oracle) const override {
    for (Word id = first; id != first + count; ++id) {
      const bool agreed = Puts ? oracle.put(id, id + count) : oracle.erase(id);
      RC_ASSERT(agreed);
    }
    RC_ASSERT(oracle.holds_the_same());
    RC_ASSERT(oracle.table().size() == this->nextState(before).size());
  }
  void show(std::ostream &out) const override {
    out << (Puts ? "put " : "erase ") << count << " from " << first;
  }
};

template <class Platform, class Hash> void check_machine() {
  using Oracle = TableOracle<Platform, Hash>;
  static Heap<Platform> heap;
  Oracle oracle(heap);
  rc::state::check(Ids{}, oracle,
                   rc::state::gen::execOneOfWithArgs<Run<Oracle, true>, Run<Oracle, false>>());
}

RC_GTEST_PROP(Table, FollowsAMap, ()) { check_machine<NativePlatform, MultiplicativeHash>(); }
RC_GTEST_PROP(Table, FollowsAMapWithCollisions, ()) {
  check_machine<NativePlatform, CollidingHash>();
}
RC_GTEST_PROP(Table, FollowsAMapWithPortableTags, ()) {
  check_machine<PortablePlatform, CollidingHash>();
}

TEST(Table, ReusesATombstone) {
  Heap<NativePlatform> heap;
  TableOracle<NativePlatform, CollidingHash> oracle(heap);
  for (Word id = 0; id < 20; ++id) {
    oracle.put(4 * id, id);
  }
  oracle.erase(0);
  EXPECT_EQ(oracle.table().tombstones(), 1U);
  oracle.put(400, 1);
  EXPECT_EQ(oracle.table().tombstones(), 0U);
  EXPECT_TRUE(oracle.holds_the_same());
}

TEST(Table, StaysSmallUnderChurn) {
  Heap<NativePlatform> heap;
  TableOracle<NativePlatform, MultiplicativeHash> oracle(heap);
  const auto scattered = [](Word index) { return index * index * 0x2545F491; };
  for (Word index = 0; index < 20'000; ++index) {
    ASSERT_TRUE(oracle.put(scattered(index), index));
    ASSERT_TRUE(index < 100 || oracle.erase(scattered(index - 100)));
  }
  EXPECT_LE(oracle.table().capacity(), 192U);
}

/// Counts the groups that are looked at.
struct CountingPlatform : PortablePlatform {
  struct Tags : PortablePlatform::Tags {
    static inline std::size_t loads = 0;
    explicit Tags(const std::uint8_t *tags) : PortablePlatform::Tags(tags) { ++loads; }
  };
};

TEST(Table, TakesIdsInAnotherTablesOrderInLinearTime) {
  Heap<CountingPlatform> heap;
  const auto loads_to_copy = [&](Word size) {
    Table<CountingPlatform, 1> source;
    Table<CountingPlatform, 1> copy;
    for (Word id = 0; id < size; ++id) {
      source.insert(16 * id, heap);
    }
    CountingPlatform::Tags::loads = 0;
    for (std::size_t index = 0; const auto place = source.next_from(index);) {
      copy.insert(place.id(), heap);
    }
    return CountingPlatform::Tags::loads;
  };
  EXPECT_LT(loads_to_copy(200'000), 6 * loads_to_copy(50'000));
}

RC_GTEST_PROP(Tags, EachWayGivesTheLanesThatMatch, ()) {
  alignas(8) std::array<std::uint8_t, group_width> bytes{};
  std::ranges::generate(
      bytes, [] { return *rc::gen::element<std::uint8_t>(0, 1, 2, 3, 0x7f, 0x80, 0x81, 0xff); });
  const auto lanes_where = [&](auto test) {
    unsigned lanes = 0;
    for (std::size_t lane = 0; lane < group_width; ++lane) {
      lanes |= test(bytes[lane]) ? 1U << lane : 0;
    }
    return lanes;
  };
  const auto check = [&](auto tags) {
    RC_ASSERT(tags.empty() == lanes_where([](int tag) { return tag == 0; }));
    RC_ASSERT(tags.unused() == lanes_where([](int tag) { return tag <= 1; }));
    RC_ASSERT(tags.matching(repeated(0x80)) == lanes_where([](int tag) { return tag == 0x80; }));
  };
  check(NativePlatform::Tags(bytes.data()));
  check(PortablePlatform::Tags(bytes.data()));
}

} // namespace
} // namespace assoc::dense
