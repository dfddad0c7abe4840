#include "table_oracle.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace assoc::dense {
namespace {

/// Puts, erases and detaches runs of owners and of keys. Ids from -8 to 8 include every marker that
/// other tables reserve.
template <class Platform> void follow_a_map() {
  static Heap<Platform> heap;
  TableOracle<Platform> oracle(heap);
  const auto id = [](int end) { return static_cast<Word>(*rc::gen::inRange(-8, end)); };

  for (int runs = *rc::gen::inRange(1, 80); runs > 0; --runs) {
    const unsigned operation = *rc::gen::element(0U, 1U, 2U, 3U);
    const bool along_keys = *rc::gen::arbitrary<bool>();
    Word owner = id(along_keys ? -4 : 100);
    Word key = id(along_keys ? 100 : -4);
    for (int left = *rc::gen::inRange(1, 60); left > 0; --left, ++(along_keys ? key : owner)) {
      const bool agreed = oracle.apply(operation, owner, key);
      RC_ASSERT(agreed);
    }
    RC_ASSERT(oracle.holds_the_same());
  }
}

RC_GTEST_PROP(Tables, FollowAMap, ()) { follow_a_map<NativePlatform>(); }
RC_GTEST_PROP(Tables, FollowAMapWithCollisions, ()) { follow_a_map<Colliding<NativePlatform>>(); }
RC_GTEST_PROP(Tables, FollowAMapWithNoVectors, ()) { follow_a_map<Colliding<PortablePlatform>>(); }

constexpr Entry some_entry{1, Kind::assigned};

TEST(KeyTable, CountsATombstoneAsLoadUntilItIsReused) {
  Heap<Colliding<NativePlatform>> heap;
  const auto table = KeyTable<Colliding<NativePlatform>>::make(20, heap);
  for (Word key = 0; key < 20; ++key) {
    table.add(4 * key, some_entry);
  }
  const std::size_t spare = table.spare_lanes();
  table.erase(table.find(0, locked));
  EXPECT_EQ(table.spare_lanes(), spare);
  EXPECT_TRUE(table.find(4 * 19, locked));
  table.add(400, some_entry);
  EXPECT_EQ(table.spare_lanes(), spare);
}

TEST(OwnerTable, CountsATombstoneAsLoadUntilItIsReused) {
  Heap<Colliding<NativePlatform>> heap;
  OwnerTable<Colliding<NativePlatform>> table;
  const auto add = [&](Word owner) {
    ASSERT_TRUE((table.spare_lanes() != 0 && table.has_room_for(Kind::held)) ||
                table.rebuild(heap));
    table.add(owner, Kind::held);
  };
  for (Word owner = 0; owner < 13; ++owner) {
    add(4 * owner);
  }
  const std::size_t spare = table.spare_lanes();
  table.erase(table.find(0, locked), heap);
  EXPECT_EQ(table.spare_lanes(), spare);
  EXPECT_TRUE(table.find(4 * 12, locked));
  add(400);
  EXPECT_EQ(table.spare_lanes(), spare);
}

TEST(KeyTable, RefusesASizeThatItsCountsCannotHold) {
  Heap<NativePlatform> heap;
  EXPECT_FALSE(KeyTable<NativePlatform>::make((1U << 30) + 1, heap));
}

/// Says yes only so many times, as if a writer had then come.
struct InterruptedReader {
  int answers_left;
  bool operator()() { return answers_left-- > 0; }
  bool probes_on() { return (*this)(); }
};

TEST(Tables, StopAtOnceWhenTheReaderSaysNo) { // THREAD-4
  Heap<Colliding<NativePlatform>> heap;
  OwnerMap<Colliding<NativePlatform>> map;
  constexpr Word last = 4 * 19;
  for (Word id = 0; id <= last; id += 4) {
    map.add_owner(id, 1, some_entry, heap);
  }
  for (Word id = 0; id <= last; id += 4) {
    map.add_key(map.record_of(last, locked), id, some_entry, heap);
  }
  int answers = 0;
  for (;; ++answers) {
    InterruptedReader reader{answers};
    if (map.find(last, last, reader).entry.exists()) {
      EXPECT_EQ(reader.answers_left, 0);
      break;
    }
    EXPECT_EQ(reader.answers_left, -1);
  }
  EXPECT_GT(answers, 30);
}

TEST(Tables, StaySmallUnderChurn) { // MEMORY-1
  const auto scattered = [](Word index) { return index * index * 0x2545F491; };
  for (const bool of_keys : {false, true}) {
    Heap<NativePlatform> heap;
    TableOracle<NativePlatform> oracle(heap);
    for (Word index = 0; index < 100'000; ++index) {
      const Word fresh = scattered(index);
      const Word old = scattered(index - 100);
      ASSERT_TRUE(of_keys ? oracle.put(0, fresh, 1) : oracle.put(fresh, 0, 1));
      ASSERT_TRUE(of_keys ? oracle.erase(0, old) : oracle.erase(old, 0));
    }
    EXPECT_LE(heap.resident_bytes(), 12 * page_bytes);
  }
}

/// Counts the groups that are looked at.
struct CountingPlatform : PortablePlatform {
  struct Compare : PortablePlatform::Compare {
    static inline std::size_t looks = 0;
    static unsigned bytes(const SixteenBytes &row, std::uint32_t repeated_byte) {
      ++looks;
      return PortablePlatform::Compare::bytes(row, repeated_byte);
    }
  };
};

TEST(KeyTable, TakesKeysInAnotherTablesOrderInLinearTime) { // KEY-2
  using Map = OwnerMap<CountingPlatform>;
  Heap<CountingPlatform> heap;
  constexpr Word size = 20'000;
  Map source;
  Map copy;
  const auto add = [&](Map &map, Word key) {
    const auto record = map.record_of(0, locked);
    record ? map.add_key(record, key, some_entry, heap) : map.add_owner(0, key, some_entry, heap);
  };
  for (Word key = 0; key < size; ++key) {
    add(source, 16 * key);
  }
  CountingPlatform::Compare::looks = 0;
  Map::for_each_entry(source.record_of(0, locked), [&](Word key, Entry) { add(copy, key); });
  EXPECT_LT(CountingPlatform::Compare::looks, 12 * size);
}

TEST(Tables, TakeIdsAtAnyStrideInFewProbes) { // KEY-2
  Heap<CountingPlatform> heap;
  constexpr Word size = 250;
  for (unsigned shift = 0; shift <= (8 * sizeof(Word)) - 8; ++shift) {
    OwnerMap<CountingPlatform> map;
    for (Word id = 0; id < size; ++id) {
      map.add_owner(id << shift, ~Word{0}, some_entry, heap);
      map.add_key(map.record_of(0, locked), id << shift, some_entry, heap);
    }
    CountingPlatform::Compare::looks = 0;
    for (Word id = 0; id < size; ++id) {
      ASSERT_TRUE(map.record_of(id << shift, locked));
      ASSERT_TRUE(map.find(0, id << shift, locked).entry.exists());
    }
    EXPECT_LT(CountingPlatform::Compare::looks, 8 * size) << shift;
  }
}

TEST(TagRow, GivesNoLanePastItsWidthWhateverItHolds) { // THREAD-4
  SixteenBytes stale{};
  stale.fill(0x55);
  EXPECT_EQ((std::bit_cast<TagRow<NativePlatform, 12>>(stale).candidates(0x55)), 0xfffU);
}

RC_GTEST_PROP(Compare, EachWayGivesTheBytesThatMatch, ()) {
  const auto some_byte = rc::gen::element<std::uint8_t>(0, 1, 2, 3, 0x7f, 0x80, 0x81, 0xff);
  SixteenBytes row{};
  std::ranges::generate(row, [&] { return *some_byte; });
  const std::uint8_t wanted = *some_byte;
  unsigned expected = 0;
  for (std::size_t index = 0; index < row.size(); ++index) {
    expected |= row[index] == wanted ? 1U << index : 0;
  }
  RC_ASSERT(NativePlatform::Compare::bytes(row, repeated(wanted)) == expected);
  RC_ASSERT(PortablePlatform::Compare::bytes(row, repeated(wanted)) == expected);
}

} // namespace
} // namespace assoc::dense
