#include "input_files.hpp"
#include "process_info.hpp"
#include "traces.hpp"

#include <gtest/gtest.h>

namespace assoc::kit::test {
namespace {

TEST(Corpus, ExercisesTheRulesThatItIsTaggedWithAndCoversThemAll) {
  RuleSet tagged;
  for (const Trace &trace : builtin_corpus()) {
    const Verdict verdict = check_on("runtime", trace);
    EXPECT_EQ(verdict.kind, Verdict::Kind::pass) << trace.file;
    EXPECT_FALSE(trace.tags.empty()) << trace.file;
    for (const RuleInfo &rule : all_rules()) {
      const bool can_show = rule.rule != Rule::MEMORY_1 || heap_in_use(); // musl does not tell.
      EXPECT_TRUE(!trace.tags.has(rule.rule) || verdict.exercised.has(rule.rule) || !can_show)
          << trace.file << ": " << rule.id;
    }
    tagged.add(trace.tags);
  }
  for (const RuleInfo &rule : all_rules()) {
    EXPECT_TRUE(rule.by_tests || tagged.has(rule.rule)) << rule.id;
  }
}

TEST(Corpus, FailsWhenAnyExpectationIsMadeWrong) {
  int made_wrong = 0;
  for (const Trace &trace : builtin_corpus()) {
    for (std::size_t index = 0; index < trace.commands.size(); ++index) {
      Trace wrong = trace;
      Command &command = wrong.commands[index];
      command.life = command.life == Life::alive ? Life::freed : Life::alive;
      command.expected = command.expected == 0 ? 1 : 0;
      wrong.names.emplace_back(); // Name 1 exists even in a trace with no objects.
      if (command.expects()) {
        EXPECT_EQ(check_on("runtime", wrong).kind, Verdict::Kind::wrong_expectation)
            << trace.file << ':' << command.line;
        ++made_wrong;
      }
    }
  }
  EXPECT_GT(made_wrong, 100);
}

} // namespace
} // namespace assoc::kit::test
