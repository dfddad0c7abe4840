#include "edit.hpp"
#include "enumerate.hpp"
#include "generate.hpp"
#include "mutate.hpp"
#include "pattern.hpp"
#include "print.hpp"
#include "shrink.hpp"
#include "steer.hpp"
#include "traces.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

namespace assoc::kit::test {
namespace {

const Capabilities all = Capabilities::all();

/// Commands, not counting closing braces.
std::size_t length_of(const Trace &trace) {
  return trace.commands.size() - std::ranges::count(trace.commands, Op::end, &Command::op);
}

TEST(Generator, GivesTheSameTraceForASeedEverywhere) {
  std::uint64_t digest = 0;
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    for (const char c : trace_text(generate(seed, all)) + trace_text(generate_race(seed, all))) {
      digest = (digest * 131) + static_cast<unsigned char>(c);
    }
  }
  // This changes with the generator, and must be the same under each compiler.
  EXPECT_EQ(digest, 7148762045009012754U);
}

TEST(Generator, ReachesEveryRuleAndEveryPortPasses) {
  RuleSet exercised;
  for (std::uint64_t seed = 0; seed < 4000; ++seed) {
    const bool race = seed % 20 == 0;
    const Trace trace = race ? generate_race(seed, all) : generate(seed, all);
    for (const char *port :
         {"runtime", trace.needs().has(Capability::weak) ? "runtime" : "dense"}) {
      const Verdict verdict = check_on(port, trace);
      ASSERT_EQ(verdict.kind, Verdict::Kind::pass) << port << '\n' << trace_text(trace);
      exercised.add(verdict.exercised);
    }
  }
  for (const RuleInfo &rule : all_rules()) {
    // Two need a size that only the written families have.
    EXPECT_TRUE(rule.by_tests || exercised.has(rule.rule) || rule.id.starts_with("MEMORY"))
        << rule.id;
  }
}

RC_GTEST_PROP(Generator, KeepsToTheCapabilities, (std::uint64_t seed)) {
  Capabilities some;
  some.add(static_cast<Capability>(seed % capability_names.size()));
  for (std::uint64_t step = 0; step < 20; ++step) {
    RC_ASSERT(generate(seed + step, some).needs().without(some).empty());
  }
}

RC_GTEST_PROP(Mutator, LeavesATraceThatParses, (std::uint64_t seed)) {
  Random random(seed);
  Trace trace = generate(seed, all);
  for (int step = 0; step < 3; ++step) {
    mutate(trace, random, all);
    RC_ASSERT(parse(trace_text(trace)).commands.size() == trace.commands.size());
  }
}

TEST(Steering, KeepsTracesInsideTheScope) {
  const Scope core(Level::core, all);
  Steering steering(core);
  int inside = 0;
  std::size_t commands = 0;
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    Trace trace = generate(seed, all);
    steering.apply(trace);
    inside += int{check_on("model", trace).exercised.shared_with(core.excusing()).empty()};
    commands += length_of(trace);
  }
  EXPECT_GT(inside, 490);
  EXPECT_GT(commands, 500U * 10);
}

TEST(Shrinker, KeepsTheFaultAndLeavesNothingToDrop) {
  for (const Rule rule :
       {Rule::SET_7, Rule::REMOVE_2, Rule::DEALLOC_7, Rule::KEY_2, Rule::NOTICE_2}) {
    const auto shows = [&](const Trace &trace) {
      return check_on("model", trace).exercised.has(rule);
    };
    std::uint64_t seed = 0;
    while (!shows(generate(seed, all))) {
      ++seed;
    }
    const Trace small = shrink(generate(seed, all), shows);
    EXPECT_TRUE(shows(small));
    EXPECT_LE(length_of(small), 10U) << trace_text(small);
    for (std::uint32_t index = 0; index < small.commands.size(); ++index) {
      Trace smaller = small;
      drop_commands(smaller, std::array{index});
      EXPECT_TRUE(small.commands[index].op == Op::end || !shows(smaller)) << trace_text(small);
    }
  }
}

TEST(Shrinker, ShowsAThresholdAsOneRepeat) {
  const Trace trace = parse("new o\nnew v\nrepeat 97 { set o a+ v assign }\nrepeat 85 { set o b+ v "
                            "assign }\nrepeat 175 { set o c+ v assign }");
  Trace small = shrink(trace, [](const Trace &each) {
    return check_on("model", each).peaks[std::size_t(Quantity::keys)] >= 257;
  });
  name_by_role(small);
  EXPECT_EQ(trace_text(small), "new o\nnew v\nrepeat 257 {\n  set o k+ v assign\n}\n");
}

TEST(Rules, ForbidALockWhileADeallocMakesAClass) {
  const Trace trace =
      parse("new o\nnew v\non dealloc v { new C class }\nset o k v retain\nrelease v");
  EXPECT_TRUE(check_on("model", trace).exercised.has(Rule::OBJECT_3));
}

TEST(Shrinker, TurnsAnOptionalCallIntoSetAndGet) {
  Trace small = shrink(parse("new o\nnew v\ncreate o k v retain"), [](const Trace &each) {
    return check_on("model", each).exercised.has(Rule::GET_3);
  });
  name_by_role(small);
  EXPECT_EQ(trace_text(small), "new o\nnew v\nset o k v retain\nget o k\n");
}

TEST(Patterns, StandForEachChoiceWithLoopsWrittenOut) {
  EXPECT_EQ(expand("a(|b(c|d));[2 e#]"),
            (std::vector<std::string>{"a\n e1\n e2\n", "abc\n e1\n e2\n", "abd\n e1\n e2\n"}));
}

TEST(Enumeration, GivesEachShortTraceOnceUpToRenaming) {
  // One command: release, remove, get, set-nil, and a set of another object under three policies.
  EXPECT_EQ(Enumeration(1, all).size(), 7U);
  const Enumeration three(3, all);
  std::set<std::string> texts;
  for (std::uint64_t nth = 0; nth < three.size(); ++nth) {
    texts.insert(trace_text(three.trace_at(nth)));
  }
  EXPECT_EQ(texts.size(), three.size());
  const std::string objects = "new x1\nnew x2\nnew x3\n";
  EXPECT_TRUE(texts.contains(objects + "on dealloc x1 {\n  get x2 k1\n}\nset x2 k2 x1 retain\n"));
  EXPECT_FALSE(texts.contains(objects + "set x1 k1 x2 retain\non dealloc x2 {\n  get x1 k2\n}\n"));
  EXPECT_TRUE(texts.contains(objects + "set x1 k1 x2 retain\nrelease x2\nget x2 k1\n"));
  EXPECT_FALSE(texts.contains(objects + "set x1 k1 x2 assign\nrelease x2\nget x2 k1\n"));
  EXPECT_TRUE(texts.contains(objects + "set x1 k1 x2 assign\nrelease x2\nget x1 k1\n"));
  EXPECT_TRUE(
      texts.contains(objects + "on dealloc x1 {\n  on destruct x2 {\n    release x3\n  }\n}\n"));
  EXPECT_FALSE(texts.contains(objects + "set x2 k1 x1 retain\n"));

  // A dying object cannot be released or held, but only within its own hook is it surely dying.
  const std::string hook = objects + "on dealloc x1 {\n";
  EXPECT_FALSE(texts.contains(hook + "  release x1\n}\n"));
  EXPECT_FALSE(texts.contains(hook + "  set x2 k1 x1 retain\n}\n"));
  EXPECT_FALSE(texts.contains(hook + "  on dealloc x1 {\n    release x2\n  }\n}\n"));
  EXPECT_TRUE(texts.contains(hook + "  on destruct x1 {\n    release x2\n  }\n}\n"));
  EXPECT_TRUE(texts.contains(hook + "  set x2 k1 x1 assign\n}\n"));
  EXPECT_TRUE(texts.contains(hook + "  release x2\n}\nrelease x1\n"));
}

} // namespace
} // namespace assoc::kit::test
