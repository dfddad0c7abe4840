#include "table_oracle.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace assoc::dense {
namespace {

/// Puts, erases and detaches runs of owners and of keys. Ids from -8 to 8 include every marker that
/// other tables reserve.
template <class Platform> void follow_a_map() {
  static Heap<Platform> heap;
  MapOracle<Platform> oracle(heap);
  SetOracle<Platform> ids;
  const auto id = [](int end) { return static_cast<Word>(*rc::gen::inRange(-8, end)); };

  for (int runs = *rc::gen::inRange(1, 80); runs > 0; --runs) {
    const unsigned operation = *rc::gen::element(0U, 1U, 2U, 3U);
    const bool along_keys = *rc::gen::arbitrary<bool>();
    Word owner = id(along_keys ? -4 : 100);
    Word key = id(along_keys ? 100 : -4);
    for (int left = *rc::gen::inRange(1, 60); left > 0; --left, ++(along_keys ? key : owner)) {
      const bool agreed = oracle.apply(operation, owner, key) &&
                          (operation < 2 ? ids.insert(owner ^ key) : ids.erase(owner ^ key));
      RC_ASSERT(agreed);
    }
    if (runs % 16 == 0) {
      oracle.trim();
    }
    RC_ASSERT(oracle.holds_the_same());
    RC_ASSERT(ids.holds_the_same());
  }
}

RC_GTEST_PROP(Tables, FollowAMap, ()) { follow_a_map<NativePlatform>(); }
RC_GTEST_PROP(Tables, FollowAMapWithCollisions, ()) { follow_a_map<Colliding<NativePlatform>>(); }
RC_GTEST_PROP(Tables, FollowAMapWithNoVectors, ()) { follow_a_map<Colliding<PortablePlatform>>(); }

TEST(Table, CountsATombstoneAsLoadUntilItIsReused) {
  SetOracle<Colliding<NativePlatform>> ids(4);
  for (Word id = 0; id < 20; ++id) {
    ids.insert(4 * id);
  }
  const std::size_t spare = ids.load.spare;
  EXPECT_TRUE(ids.erase(0) && ids.holds_the_same());
  EXPECT_EQ(ids.load.spare, spare);
  EXPECT_TRUE(ids.insert(400) && ids.holds_the_same());
  EXPECT_EQ(ids.load.spare, spare);
  EXPECT_TRUE(ids.erase(4 * 19));
  EXPECT_EQ(ids.load.spare, spare + 1);
}

/// Says yes only so many times, as if a writer had then come.
struct InterruptedReader {
  int answers_left;
  bool is_valid() { return answers_left-- > 0; }
  bool may_go_on() { return is_valid(); }
};

TEST(Tables, StopWhenTheReaderSaysNo) { // THREAD-4
  Heap<Colliding<NativePlatform>> heap;
  MapOracle<Colliding<NativePlatform>> oracle(heap);
  constexpr Word last = 4 * 19;
  for (Word id = 0; id <= last; id += 4) {
    oracle.put(id, 0, 1);
  }
  for (Word id = 0; id <= last; id += 4) {
    oracle.put(last, id, 1);
  }
  int answers = 0;
  for (Entry entry;; ++answers) {
    InterruptedReader reader{answers};
    if (oracle.map.read(last, last, reader, entry)) {
      EXPECT_EQ(reader.answers_left, 0);
      break;
    }
    EXPECT_GE(reader.answers_left, -2);
  }
  EXPECT_GT(answers, 30);
  InterruptedReader reader{3};
  int visited = 0;
  oracle.map.owners.for_each(reader, [&](auto) { ++visited; });
  EXPECT_EQ(visited, 3);
}

TEST(Tables, StaySmallUnderChurn) { // MEMORY-1
  const auto scattered = [](Word index) { return index * index * 0x2545F491; };
  for (const bool of_keys : {false, true}) {
    Heap<NativePlatform> heap;
    MapOracle<NativePlatform> oracle(heap);
    for (Word index = 0; index < 100'000; ++index) {
      const Word fresh = scattered(index);
      const Word old = scattered(index - 100);
      ASSERT_TRUE(of_keys ? oracle.put(0, fresh, 1) : oracle.put(fresh, 0, 1));
      ASSERT_TRUE(of_keys ? oracle.erase(0, old) : oracle.erase(old, 0));
    }
    EXPECT_LE(heap.resident_bytes(), 12 * page_bytes);
  }
}

/// Counts how often a search has to try again.
struct CountingReader : LockedReader {
  std::size_t retries = 0;
  bool may_go_on() { return ++retries, true; }
};

/// Every id has the same home, as ids that come in another table's order do while a table is small.
struct OneHome : NativePlatform {
  struct Hashes : NativePlatform::Hashes {
    static Hash of_key(Word key) { return {0, NativePlatform::Hashes::of_key(key).byte}; }
  };
};

TEST(Tables, BuildNoPileOfIdsThatShareAHome) { // KEY-2
  Heap<OneHome> heap;
  MapOracle<OneHome> oracle(heap);
  constexpr Word size = 3000;
  CountingReader reader;
  for (Word key = 0; key < size; ++key) {
    oracle.put(0, 16 * key, 1);
    Entry entry;
    ASSERT_TRUE(oracle.map.read(0, 16 * key, reader, entry));
  }
  EXPECT_LT(reader.retries, 3 * size);
}

TEST(Tables, TakeIdsAtAnyStrideInFewProbes) { // KEY-2
  Heap<NativePlatform> heap;
  constexpr Word size = 250;
  for (unsigned shift = 0; shift <= (8 * sizeof(Word)) - 8; ++shift) {
    MapOracle<NativePlatform> oracle(heap);
    for (Word id = 0; id < size; ++id) {
      oracle.put(id << shift, ~Word{0}, 1);
      oracle.put(0, id << shift, 1);
    }
    CountingReader reader;
    for (Word id = 0; id < size; ++id) {
      Entry entry;
      ASSERT_TRUE(oracle.map.owners.find(id << shift, reader));
      ASSERT_TRUE(oracle.map.read(0, id << shift, reader, entry));
    }
    EXPECT_LT(reader.retries, 5 * size) << shift;
  }
}

/// Whatever a stale row holds, no lane past its width is given. THREAD-4
template <class Platform, std::size_t Width> void match_each_byte() {
  const auto some_byte = rc::gen::element<std::uint8_t>(1, 2, 3, 0x7f, 0x80, 0x81, 0xff);
  const std::uint8_t wanted = *some_byte;
  TagRow<Platform, Width> row{};
  unsigned matching = 0;
  unsigned used = 0;
  for (unsigned lane = 0; lane < sizeof(row); ++lane) {
    const std::uint8_t byte = *some_byte;
    row.use(lane, byte);
    if (*rc::gen::inRange(0, 4) == 0) {
      row.free(lane);
    } else if (lane < Width) {
      used |= 1U << lane;
      matching |= byte == wanted ? 1U << lane : 0;
    }
  }
  RC_ASSERT(row.candidates(wanted) == matching);
  RC_ASSERT(row.used_lanes() == used);
}

RC_GTEST_PROP(TagRow, GivesTheLanesThatMatch, ()) {
  match_each_byte<NativePlatform, 4>();
  match_each_byte<NativePlatform, 13>();
  match_each_byte<PortablePlatform, 4>();
  match_each_byte<PortablePlatform, 13>();
}

TEST(TagRow, KeepsTheTagOfAFreeLaneForItself) { // KEY-3
  TagRow<NativePlatform, 12> row{};
  EXPECT_EQ(row.candidates(0), 0U);
  row.use(3, 0);
  EXPECT_EQ(row.used_lanes(), 1U << 3);
}

} // namespace
} // namespace assoc::dense
