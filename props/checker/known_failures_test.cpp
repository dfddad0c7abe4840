#include "known_failures.hpp"
#include "print.hpp"
#include "steer.hpp"
#include "traces.hpp"

#include <gmock/gmock.h>

#include <regex>

namespace assoc::kit::test {
namespace {

constexpr const char *sample = R"(capabilities pools threads
finding SET-9 Set-nil leaks; see #12
  seen late-death at command 4  # a remark
  seen crash
  needs rules SET-9
  needs policy retain or copy
  needs 3 keys
  | new o
  # mine
  | set o k nil
  seen race
  needs race get beside set remove
  comes and goes
  | rule THREAD-2
  | thread { }
GET-4: on purpose
)";

/// All that was read, as the writer would put it.
std::string understood(const std::string &text) {
  KnownFailures known = parse_known_failures("test", text);
  std::string reasons;
  for (Finding &finding : known.findings) {
    reasons += finding.reason;
    finding.line = 0;
    for (Witness &witness : finding.witnesses) {
      witness.first_line = 0;
    }
  }
  return updated_known_failures({}, known.findings, known.capabilities.value_or(Capabilities{})) +
         "# " + reasons + "\nGET-4 " + known.waived.at(Rule::GET_4);
}

TEST(KnownFailures, AreReadInFull) {
  const KnownFailures known = parse_known_failures("test", sample);
  ASSERT_EQ(known.findings.size(), 1U);
  EXPECT_EQ(known.findings[0].reason, "Set-nil leaks; see #12");
  const std::vector<Witness> &witnesses = known.findings[0].witnesses;
  ASSERT_EQ(witnesses.size(), 2U);
  EXPECT_EQ(witnesses[0].seen, (std::set<Sighting>{{Symptom::late_death, 4}, {Symptom::crash, 0}}));
  EXPECT_EQ(witnesses[0].trace.commands[1].line, 10U);
  EXPECT_EQ(witnesses[1].rule, Rule::THREAD_2);
  EXPECT_THAT(
      understood(sample),
      testing::HasSubstr("  needs rules SET-9\n  needs policy retain or copy\n  needs 3 keys\n"));
  EXPECT_THAT(understood(sample),
              testing::HasSubstr("  needs race get beside set remove\n  comes and goes\n"));
}

TEST(KnownFailures, ReadTheSameHoweverTheyAreSavedOrTyped) {
  const auto with = [&](const char *pattern, const char *replacement) {
    return std::regex_replace(sample, std::regex(pattern), replacement);
  };
  for (const std::string &text :
       {with("\n", "\r\n"), with("\n", "\r"), with("\n", " \n\n"), with("\n  ", "\n\t"),
        with("\n  ", "\n"), with("\n  ", "\n\u00a0"), with("\n$", ""), with("\\| ", "|"),
        with("needs rules", "Needs RULES"), with("SET-9", "set-9"),
        "\ufeff" + std::string(sample)}) {
    EXPECT_EQ(understood(text), understood(sample)) << text;
  }
}

TEST(KnownFailures, NameTheLineAndCauseOfEachError) {
  const std::string start = "finding SET-1\nseen crash\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"SET-66 reason", "test:1: error: SPEC.md has no rule 'SET-66'"},
      {"\nfinding", "test:2: error: expected a rule id"},
      {"finding SET-1\nSET-2", "test:1: error: no 'seen' line follows"},
      {"needs rules SET-1", "test:1: error: this line must follow"},
      {"capabilities cpy", "test:1: error: 'cpy' is not a capability"},
      {start, "test:2: error: no trace follows"},
      {start + "| new o", "test:2: error: no 'needs' line follows"},
      {start + "seen wobble", "test:3: error: 'wobble' is not a symptom"},
      {start + "needs many keys", "test:3: error: 'many' is not a number"},
      {start + "needs race get", "test:3: error: a race is written as"},
      {start + "needs 3 keys\n| new o\n\n| sett", "test:6: error: unknown command 'sett'"},
  };
  for (const auto &[text, message] : cases) {
    EXPECT_THAT([&text = text] { parse_known_failures("test", text); },
                testing::ThrowsMessage<InputError>(testing::StartsWith(message)));
  }
}

TEST(KnownFailures, LoseOnlyTheLinesOfAFixedWitness) {
  const std::string text = "# caf\xe9\r\n" + std::regex_replace(sample, std::regex("\n"), "\r\n");
  KnownFailures known = parse_known_failures("test", text);
  const Capabilities same{Capability::pools, Capability::threads};
  EXPECT_EQ(updated_known_failures(known, known.findings, same), text);
  for (Witness &witness : known.findings[0].witnesses) {
    witness.status = Witness::Status::passes;
  }
  EXPECT_EQ(updated_known_failures(known, known.findings, {Capability::pools}),
            "# caf\xe9\r\ncapabilities pools\r\n  # mine\r\nGET-4: on purpose\r\n");
}

TEST(Steering, TakesOutOnlyWhatMeetsATrigger) {
  Steering steering(Scope(Level::safe, Capabilities::all()));
  steering.avoid(parse_known_failures("test", sample).findings);
  const auto steered = [&](const std::string &text) {
    Trace trace = parse(text);
    steering.apply(trace);
    return trace_text(trace);
  };
  const auto keys = [](const char *count, const char *policy) {
    return std::string("new o\nrepeat ") + count + " {\n  set o k+ o " + policy +
           "\n}\nset o k nil\n";
  };
  EXPECT_EQ(steered(keys("9", "retain")), keys("2", "retain"));
  EXPECT_EQ(steered(keys("9", "assign")), keys("9", "assign"));
  const std::string getter = "new o\nthread {\n  get o k\n}\nthread {\n";
  EXPECT_EQ(steered(getter + "remove o\nset o k nil\nlist o\n}"), getter + "  list o\n}\n");
  EXPECT_EQ(steered(getter + "remove o\n}"), getter + "  remove o\n}\n");
}

} // namespace
} // namespace assoc::kit::test
