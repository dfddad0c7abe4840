#include "generate.hpp"
#include "judge.hpp"
#include "model_port.hpp"
#include "narrate.hpp"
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

std::vector<std::vector<Event>> legal_outcomes(const Trace &trace) {
  std::vector<std::vector<Event>> outcomes;
  for_each_outcome(trace, [&](std::span<const Event> events) {
    outcomes.emplace_back(events.begin(), events.end());
  });
  return outcomes;
}

Verdict judge_events(const Trace &trace, std::vector<Event> events) {
  Transcript transcript(events);
  transcript.truncate(events.size());
  return judge(trace, transcript, everything);
}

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
      ASSERT_EQ(judge_events(trace, outcome).kind, Kind::pass) << trace_text(trace);
      legal.insert(fingerprint(outcome));
    }
    with_choices += int{legal.size() > 1};
    for (int attempt = 0; attempt < 20; ++attempt) {
      const bool passed = InProcessRunner(std::make_unique<TardyPort>(random), *transcript)
                              .check(trace, everything)
                              .kind == Kind::pass;
      ASSERT_EQ(passed, legal.contains(fingerprint(transcript->events()))) << trace_text(trace);
      ++tardy_runs[passed ? 1 : 0];
    }
  }
  EXPECT_GT(with_choices, 50);
  EXPECT_GT(std::min(tardy_runs[0], tardy_runs[1]), 200);
}

/// Why the driver skipped a command depends on the order of deaths, and is none of the port's
/// doing.
std::uint64_t shape_of(std::vector<Event> events) {
  for (Event &event : events) {
    event.number = event.kind == Event::Kind::skipped ? 0 : event.number;
  }
  return fingerprint(events);
}

/// Changes one reply, or drops, adds or moves one death that runs no hook.
bool spoil(std::vector<Event> &events, Random &random) {
  const auto at = events.begin() + random.between(1, static_cast<std::uint32_t>(events.size()) - 2);
  const auto objects =
      static_cast<std::uint32_t>(std::ranges::count(events, Op::make, [](const Event &each) {
        return each.kind == Event::Kind::call ? each.call.op : Op::end;
      }));
  const std::uint32_t way = random.below(4);
  std::array death{
      Event{.kind = Event::Kind::dying, .call = {.object = random.between(1, objects)}}, Event{}};
  death[1] = {.kind = Event::Kind::freed, .call = death[0].call};
  if (way == 0) {
    const Reply other = Reply{random.below(objects + 4)} - 3;
    return at->kind == Event::Kind::reply && std::exchange(at->number, other) != other;
  }
  if (way != 1) {
    if (at[0].kind != Event::Kind::dying || at[1].kind != Event::Kind::freed) {
      return false;
    }
    death = {at[0], at[1]};
    events.erase(at, at + 2);
  }
  // The driver records a hook's arming and a skip with no call between, so no death can come there.
  const auto place = events.begin() + random.below(events.size());
  if (way != 2 && place->is_from_port()) {
    events.insert(place, death.begin(), death.end());
  }
  return true;
}

TEST(Checker, RejectsASpoiltTranscriptUnlessEnumerationGivesIt) {
  Random random(2);
  std::array<int, 2> verdicts{};
  for (int round = 0; round < 300; ++round) {
    const Trace trace = tangle(random);
    const auto outcomes = legal_outcomes(trace);
    std::set<std::uint64_t> legal;
    std::ranges::transform(outcomes, std::inserter(legal, legal.end()), shape_of);
    for (int attempt = 0; attempt < 300; ++attempt) {
      const std::vector<Event> &original = outcomes[random.below(outcomes.size())];
      std::vector<Event> events = original;
      if (spoil(events, random) && fingerprint(events) != fingerprint(original)) {
        const bool passes = judge_events(trace, events).kind == Kind::pass;
        ASSERT_EQ(passes, legal.contains(shape_of(events)))
            << trace_text(trace) << Narrator(trace).story(events);
        ++verdicts[passes ? 1 : 0];
      }
    }
  }
  EXPECT_GT(verdicts[0], 10'000);
  EXPECT_GT(verdicts[1], 0);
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
      model_.call({.op = Op::retain, .object = Id(reply)});
      model_.call({.op = Op::autorelease, .object = Id(reply)});
    }
    return reply;
  }

private:
  Id report(Callback callback, std::uint64_t subject) override {
    if (callback == Callback::dying) {
      gone_.insert(Reply(subject));
    }
    return Port::report(callback, subject);
  }

  Random &random_;
  ModelPort model_;
  std::set<Reply> gone_;
};

TEST(Checker, AllowsAnAutoreleasingGetOnlyBelowItsLevel) {
  const SharedTranscript transcript;
  Random random(1);
  InProcessRunner runner(std::make_unique<AutoreleasingPort>(random), *transcript);
  Scope lenient = everything;
  lenient.waived.add(Rule::GET_4);
  int caught = 0;
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    const Trace trace = generate(seed, Capabilities::parse("copy pools destructors"));
    ASSERT_EQ(runner.check(trace, lenient).kind, Kind::pass) << trace_text(trace);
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
      {"new o\nnew v\nnew x\nset o k v assign\nrelease v\nnew w at v\ncas o k w x retain => ok",
       Kind::pass},
      {"new o\nnew v\nset o k v 01401\nrelease v\nset o k2 v OBJC_ASSOCIATION_ASSIGN\nexpect v "
       "alive",
       Kind::pass},
      {"new o\nset o k o 0x100000001 => refused", Kind::pass},
      {"new o\nset o k o assign\nget o 0x10000008 => nil", Kind::pass},
  };
  for (const auto &[text, kind] : cases) {
    EXPECT_EQ(check_on("dense", parse(text)).kind, kind) << text;
  }
}

} // namespace
} // namespace assoc::kit::test
