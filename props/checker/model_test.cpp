// The parts of the model that our own ports seldom reach.
#include "model_port.hpp"
#include "traces.hpp"

#include <gtest/gtest.h>

namespace assoc::kit::test {
namespace {

/// Objects 1 to `count`, each freed before the next is made.
model::Addresses one_after_another(Id count) {
  model::Addresses addresses;
  for (Id id = 0; id <= count; ++id) {
    addresses.add();
    addresses.vacate(id);
  }
  return addresses;
}

TEST(Addresses, AreSharedOnlyByObjectsWhoseLivesDoNotOverlap) {
  model::Addresses addresses = one_after_another(1);
  addresses.add(); // 2 and 3 stay alive.
  addresses.add();
  EXPECT_TRUE(addresses.could_share(1, 2));
  EXPECT_TRUE(addresses.could_share(2, 1));
  EXPECT_FALSE(addresses.could_share(2, 3));
  EXPECT_FALSE(addresses.could_share(3, 2));
  EXPECT_FALSE(addresses.could_share(1, 9));
  EXPECT_FALSE(addresses.same(1, 9));
  addresses.share(1, 2);
  EXPECT_FALSE(addresses.could_share(1, 2));
  EXPECT_FALSE(addresses.could_share(3, 1));
  EXPECT_EQ(addresses.look_at(1), 2U);
}

TEST(Addresses, MergeInEitherOrderUnlessTheyWereSeenToDiffer) {
  model::Addresses addresses = one_after_another(7);
  addresses.share(1, 3);
  addresses.share(2, 4);
  addresses.keep_apart(1, 6);
  addresses.keep_apart(1, 3);
  EXPECT_TRUE(addresses.could_share(7, 3));
  EXPECT_TRUE(addresses.could_share(1, 2));
  addresses.share(5, 1);
  addresses.share(2, 1);
  EXPECT_TRUE(addresses.same(4, 5));
  EXPECT_FALSE(addresses.could_share(6, 4));
  EXPECT_TRUE(addresses.could_share(4, 7));
}

TEST(Addresses, FitBetweenOthersOnlyIfThereWasAGap) {
  model::Addresses addresses = one_after_another(1);
  addresses.add(); // 2 is still alive when 3 is made.
  addresses.add();
  addresses.share(1, 3);
  EXPECT_FALSE(addresses.could_share(1, 2));
  model::Addresses late = one_after_another(0);
  late.add(); // 1 is still alive when 2 is made, and both are freed before 3.
  late.add();
  late.vacate(1);
  late.vacate(2);
  late.add();
  late.share(1, 3);
  EXPECT_FALSE(late.could_share(1, 2));
}

TEST(Model, TakesAnHeirFromThePortUnlessItIsATaggedPointer) {
  struct Allocator : model::Program {
    Id heir_of(Id /*freed*/) override { return 3; }
  } allocator;
  for (const bool is_tagged : {false, true}) {
    model::Model model(allocator);
    model.make();
    model.make();
    model.set(1, 8, 2, policy::assign);
    model.release(2);
    is_tagged ? model.make_tagged() : model.make();
    EXPECT_EQ(model.get(1, 8), is_tagged ? 2U : 3U);
  }
}

TEST(Model, NamesTheRuleThatAWaitingHookTests) {
  const auto rules_of = [](const std::string &hook) {
    return check_on("dense",
                    parse("new o\nnew v\nnew old\nset o k2 old retain\nrelease old\nnew p\non " +
                          hook + " { wait }\nthread { set p k v copy }\nthread { remove o }"))
        .exercised;
  };
  EXPECT_TRUE(rules_of("dealloc old").has(Rule::OBJECT_3));
  EXPECT_TRUE(rules_of("copy v").has(Rule::SET_8));
  EXPECT_TRUE(rules_of("notice p").has(Rule::NOTICE_2));
  EXPECT_FALSE(rules_of("copy v").has(Rule::NOTICE_2));
}

TEST(Model, LendsWhereThereAreNoPools) {
  const SharedTranscript transcript;
  InProcessRunner runner(std::make_unique<ModelPort>(Capabilities{}), *transcript);
  const Trace trace =
      parse("new o\nnew v\nset o k v retain\nrelease v\nget o k\nset o k nil\nexpect v freed");
  EXPECT_EQ(runner.check(trace, Scope(Level::safe, {})).kind, Verdict::Kind::pass);
}

} // namespace
} // namespace assoc::kit::test
