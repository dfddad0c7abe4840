#include "campaign.hpp"
#include "traces.hpp"

#include <gtest/gtest.h>

namespace assoc::kit::test {
namespace {

/// It stores nothing, and each object dies at its first release.
struct ForgetfulPort : Port {
  [[nodiscard]] Capabilities capabilities() const override { return {}; }
  Reply call(const Call &call) override {
    if (call.op == Op::release) {
      report(Callback::dying, call.object);
      report(Callback::freed, call.object);
    }
    return 0;
  }
};

TEST(Campaign, DropsADoubtThatALaterFindingExplains) {
  const Subject subject({.open = [] { return std::make_unique<ForgetfulPort>(); }}, Seconds{10});
  Campaign campaign(subject, Scope(Level::safe, subject.capabilities()));
  const Trace finding_get = parse("new o\nnew v\nset o k v assign\nget o k\n");
  const Verdict failure{.kind = Verdict::Kind::broken_rule};
  campaign.doubts.push_back({{finding_get, failure}, "with a get that finds"});
  campaign.doubts.push_back({{parse("new o\nget o k\n"), failure}, "with one that does not"});
  campaign.replay(std::array{finding_get});
  ASSERT_EQ(campaign.findings.size(), 1U);

  ASSERT_EQ(campaign.doubts.size(), 1U);
  EXPECT_EQ(campaign.doubts[0].origin, "with one that does not");
}

} // namespace
} // namespace assoc::kit::test
