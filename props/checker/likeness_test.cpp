#include "likeness.hpp"
#include "traces.hpp"

#include <gtest/gtest.h>

namespace assoc::kit::test {
namespace {

using enum Rule;

Witness witness(Rule rule, Symptom symptom, std::optional<Threshold> threshold = {}) {
  return {.trace = parse("new o"),
          .rule = rule,
          .seen = {{symptom, 1}},
          .trigger = {.rules = {rule}, .threshold = threshold},
          .steps = {rule}};
}

Witness race_stopped_in(Op call, const std::string &before = "set o k o retain") {
  return {.trace = parse("new o\n" + before + "\nthread { get o k }\nthread { set o k nil }"),
          .rule = THREAD_1,
          .seen = {{Symptom::race, 0}},
          .trigger = {.racing = {{Op::get}, {Op::set}}},
          .stopped_call = call};
}

bool are_one_bug(const Witness &first, const Witness &second) {
  return likeness({.witnesses = {first}}, second) != Likeness::none;
}

TEST(Likeness, KeepsUnrelatedRulesApart) {
  const Witness stale = witness(SET_6, Symptom::wrong_reply);
  EXPECT_TRUE(are_one_bug(stale, witness(SET_7, Symptom::late_death)));
  EXPECT_FALSE(are_one_bug(stale, witness(OWNER_2, Symptom::wrong_reply)));
  EXPECT_FALSE(are_one_bug(stale, witness(SET_7, Symptom::hang)));
}

TEST(Likeness, JoinsARaceOnlyToTheCallThatItStopsIn) {
  const Witness stale = witness(SET_6, Symptom::wrong_reply);
  EXPECT_TRUE(are_one_bug(stale, race_stopped_in(Op::set)));
  EXPECT_FALSE(are_one_bug(stale, race_stopped_in(Op::get)));
  EXPECT_FALSE(are_one_bug(stale, race_stopped_in(Op::set, "")));
}

TEST(Likeness, TellsAFaultyTableFromAFaultyPool) {
  const Witness keys = witness(KEY_2, Symptom::wrong_reply, {{Quantity::keys, 14}});
  EXPECT_TRUE(are_one_bug(keys, witness(DEALLOC_1, Symptom::crash, {{Quantity::owners, 200}})));
  EXPECT_FALSE(are_one_bug(keys, witness(POOL_1, Symptom::crash, {{Quantity::pool_entries, 505}})));
}

TEST(Likeness, LeadsWithTheLowestLevelAndTheSmallestSize) {
  EXPECT_TRUE(is_plainer(witness(DEALLOC_4, Symptom::crash), witness(DEALLOC_7, Symptom::crash)));
  EXPECT_FALSE(is_plainer(witness(DEALLOC_7, Symptom::crash), witness(DEALLOC_4, Symptom::crash)));
  EXPECT_FALSE(is_plainer(witness(GET_1, Symptom::crash, {{Quantity::owners, 200}}),
                          witness(KEY_2, Symptom::crash, {{Quantity::keys, 14}})));
}

} // namespace
} // namespace assoc::kit::test
