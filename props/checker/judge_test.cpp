#include "generate.hpp"
#include "history.hpp"
#include "judge.hpp"
#include "model_port.hpp"
#include "outcomes.hpp"
#include "print.hpp"
#include "random.hpp"
#include "traces.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace assoc::kit::test {
namespace {

using Kind = Verdict::Kind;

const Scope everything(Level::safe, Capabilities::all());

/// Values under one owner and in one pool, whose deallocs let go of each other.
Trace tangle(Random &random) {
  const auto value = [&] { return "v" + std::to_string(random.below(4)); };
  const auto key = [&] { return " k" + std::to_string(random.below(5)); };
  const auto command = [&] {
    const std::array choices{"release " + value(), "release " + value(),
                             "retain " + value(),  "get o" + key(),
                             "remove " + value(),  "set o" + key() + " " + value() + " retain"};
    return random.pick(choices) + "\n";
  };
  std::string text = "new o\nnew v0\nnew v1\nnew v2\nnew v3\npush\n";
  for (int count = 0; count < 5; ++count) {
    text += "set " + (random.one_in(5) ? value() : "o") + key() + " " + value() +
            (random.one_in(6) ? " retain system\n" : " retain\n");
  }
  for (int count = 0; count < 3; ++count) {
    text += "on dealloc " + value() + " {\n";
    text += command();
    text += command() + "}\n";
    text += "release " + value() + "\n";
  }
  text += "release v0\nrelease v1\n";
  return parse(
      text + random.pick(std::array{"remove o", "release o", "get o k0\nget o k1\nremove o\npop"}));
}

/// The model, releasing in a random order, and holding a secret reference to one object for a
/// while. That makes it die late, which some legal order may or may not explain.
class TardyPort final : public Port, Listener {
public:
  explicit TardyPort(Random &random)
      : victim_(random.between(2, 5)), from_(random.between(8, 30)),
        until_(from_ + random.between(1, 8)) {
    model_.listen(*this);
    model_.choose = [&random](const std::vector<Id> &batch) { return random.below(batch.size()); };
  }
  [[nodiscard]] Capabilities capabilities() const override { return model_.capabilities(); }
  Reply call(const Call &call) override {
    const Reply reply = model_.call(call);
    tick();
    return reply;
  }

private:
  Id report(Callback callback, std::uint64_t subject) override {
    const Id answer = Port::report(callback, subject);
    tick();
    return answer;
  }
  void tick() {
    ++now_;
    if (now_ == from_ || now_ == until_) {
      model_.call({.op = now_ == from_ ? Op::retain : Op::release, .object = victim_});
    }
  }

  ModelPort model_;
  Id victim_;
  std::uint32_t from_;
  std::uint32_t until_;
  std::uint32_t now_ = 0;
};

TEST(Checker, AcceptsExactlyWhatUnprunedEnumerationGives) {
  const SharedTranscript transcript;
  Random random(1);
  int with_choices = 0;
  std::array<int, 2> tardy_runs{};
  for (int round = 0; round < 400; ++round) {
    const Trace trace = tangle(random);
    std::set<std::uint64_t> legal;
    for (const std::vector<Event> &outcome : legal_outcomes(trace)) {
      transcript->clear();
      std::ranges::for_each(outcome, [&](const Event &event) { transcript->add(event); });
      ASSERT_EQ(judge(trace, *transcript, everything).kind, Kind::pass) << trace_text(trace);
      legal.insert(fingerprint(*transcript));
    }
    with_choices += int{legal.size() > 1};
    for (int attempt = 0; attempt < 20; ++attempt) {
      const bool passed =
          Rig(std::make_unique<TardyPort>(random), *transcript).check(trace, everything).kind ==
          Kind::pass;
      ASSERT_EQ(passed, legal.contains(fingerprint(*transcript))) << trace_text(trace);
      ++tardy_runs[passed ? 1 : 0];
    }
  }
  EXPECT_GT(with_choices, 50);
  EXPECT_GT(std::min(tardy_runs[0], tardy_runs[1]), 200);
}

TEST(Checker, ListsBothOrdersWhenAReleaseIsInvisible) {
  const Trace trace = parse("new o\nnew a\nnew b\non dealloc a { release b }\nset o k1 a "
                            "retain-nonatomic\nset o k2 b retain-nonatomic\nrelease a\nremove o");
  EXPECT_EQ(legal_outcomes(trace).size(), 2U);
}

/// The model, but any get may autorelease.
class AutoreleasingPort final : public Port, Listener {
public:
  explicit AutoreleasingPort(Random &random) : random_(random) { model_.listen(*this); }
  [[nodiscard]] Capabilities capabilities() const override { return model_.capabilities(); }
  Reply call(const Call &call) override {
    const Reply reply = model_.call(call);
    if (call.op == Op::reset) {
      gone_.clear();
    } else if (call.op == Op::get && reply != nil && !gone_.contains(reply) && random_.one_in(2)) {
      // By an atomic get, on an owner that the trace cannot see.
      for (const Call &step :
           {Call{Op::make_tagged, spare}, Call{Op::set, spare, Id(reply), nil, 0, policy::retain},
            Call{Op::get, spare}, Call{Op::set, spare}}) {
        model_.call(step);
      }
    }
    return reply;
  }

private:
  static constexpr Id spare = 1'000'000;
  Id report(Callback callback, std::uint64_t subject) override {
    if (callback == Callback::dying) {
      gone_.insert(Reply(subject));
    }
    return subject == spare ? nil : Port::report(callback, subject);
  }

  Random &random_;
  ModelPort model_;
  std::set<Reply> gone_;
};

TEST(Checker, AllowsAnAutoreleasingGetOnlyBelowItsLevel) {
  const SharedTranscript transcript;
  Random random(1);
  Rig rig(std::make_unique<AutoreleasingPort>(random), *transcript);
  Scope lenient = everything;
  lenient.waived.add(Rule::GET_4);
  int caught = 0;
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    const Trace trace = generate(seed, Capabilities::parse("copy pools destructors"));
    ASSERT_EQ(rig.check(trace, lenient).kind, Kind::pass) << trace_text(trace);
    const Verdict strict = judge(trace, *transcript, everything);
    ASSERT_TRUE(strict.kind == Kind::pass || strict.rule == Rule::GET_4) << trace_text(trace);
    caught += int{strict.failed()};
  }
  EXPECT_GT(caught, 100);
}

TEST(Checker, JudgesExpectations) {
  const std::vector<std::pair<const char *, Kind>> cases{
      {"new a\nexpect a freed", Kind::wrong_expectation},
      {"new o\nget o k => o", Kind::wrong_expectation},
      {"new o\nset o k o copy\nget o k => o.2", Kind::wrong_expectation},
      {"new o\nlist o => 1", Kind::wrong_expectation},
      {"new o\nset o k o assign => refused", Kind::wrong_expectation},
      {"new o\nrelease o\nget o k => nil", Kind::inconclusive},
      {"new o\non copy o { expect o alive }", Kind::inconclusive},
      {"new o\nset o k o retain\non dealloc o { expect o dying }", Kind::inconclusive},
      {"new o\nrelease o\nget o k => nil\nexpect o alive", Kind::wrong_expectation},
      {"new o\nrelease o\nrelease o\nget o k\npop", Kind::pass},
      {"new o\nnew v\nset o k v assign\nrelease v\nnew w at v\nget o k => v\nget o k => w",
       Kind::pass},
      {"new o\nset o k o assign\nget o 0x10000008 => nil", Kind::pass},
  };
  for (const auto &[text, kind] : cases) {
    EXPECT_EQ(check_on("dense", parse(text)).kind, kind) << text;
  }
}

} // namespace
} // namespace assoc::kit::test
