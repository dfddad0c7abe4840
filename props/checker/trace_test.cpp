#include "generate.hpp"
#include "print.hpp"
#include "traces.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <regex>

namespace assoc::kit::test {
namespace {

std::string canonical(std::string_view text) { return trace_text(parse(text)); }

std::string times(std::size_t count, std::string_view text) {
  std::string all;
  while (count-- > 0) {
    all += text;
  }
  return all;
}

RC_GTEST_PROP(Traces, PrintingAndParsingRoundTrip, (std::uint64_t seed)) {
  for (const Trace &trace :
       {generate(seed, Capabilities::all()), generate_race(seed, Capabilities::all())}) {
    RC_ASSERT(canonical(trace_text(trace)) == trace_text(trace));
  }
}

TEST(Traces, ReadTheSameHoweverTheyAreSavedOrTyped) {
  const std::string clean =
      "new o\non dealloc o {\n  get o -1 => nil\n}\nset o k o retain system\n";
  const auto with = [&](const char *pattern, const char *replacement) {
    return std::regex_replace(clean, std::regex(pattern), replacement);
  };
  for (const std::string &text :
       {with("\n", "\r\n"), with("\n", "\r"), with("\n", " # caf\xe9\n\n"), with(" ", "\t "),
        with(" ", "\u00a0"), with("\n$", ""), with(" => ", "=>"), with(" \\{\n", "{"),
        with("\n\\}", " }"), with("-1", "0xFFFFFFFFFFFFFFFF"), with("retain system", "0x10301"),
        "\ufeff" + clean,
        std::string("NEW o\nOn Dealloc o {\nGET o -1 => NIL\n}\nSet o k o RETAIN System")}) {
    EXPECT_EQ(canonical(text), clean) << text;
  }
}

TEST(Traces, TakeNamesInAnyScriptAndKeepTheirCase) {
  const char *text = "new 持ち主\nnew A\nnew a\nset 持ち主 ключ A assign\nget 持ち主 ключ => A\n";
  EXPECT_EQ(canonical(text), text);
  EXPECT_EQ(check_on("model", parse(text)).kind, Verdict::Kind::pass);
  EXPECT_EQ(check_on("model", parse(std::string(text) + "get 持ち主 ключ => a")).kind,
            Verdict::Kind::wrong_expectation);
}

TEST(Traces, NeedAddressesForEitherSlot) {
  EXPECT_TRUE(parse("new v\ncopy-weak t &v").needs().has(Capability::addresses));
}

TEST(Traces, NameTheLineAndCauseOfEachError) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"new o\nsett o k nil", "test:2: error: unknown command 'sett'"},
      {"new o\nset o k o retian", "test:2: error: 'retian' is not a policy"},
      {"new o\nset o k o", "test:2: error: expected a policy"},
      {"new o\n\nget p k", "test:3: error: no 'new' introduces 'p'"},
      {"new o\nget o k => v.1", "test:2: error: no 'new' introduces 'v'"},
      {"new o\non dealloc o {\nget o k", "test:2: error: this block is never closed"},
      {"new o\n}", "test:2: error: this '}' closes no block"},
      {"new o\non dealloc o\n{", "test:2: error: expected '{'"},
      {"new o\nget o 18446744073709551616",
       "test:2: error: the number 18446744073709551616 is out of range"},
      {"new o\nget o -9223372036854775809",
       "test:2: error: the number -9223372036854775809 is out of range"},
      {"new o\nget o 12ab", "test:2: error: '12ab' is not a number"},
      {"new o\nremove o now", "test:2: error: unexpected 'now'"},
      {"new o\nremove o => nil", "test:2: error: 'remove' has no result"},
      {"new nil", "test:1: error: expected an object, not nil"},
      {"new v.1", "test:1: error: 'v.1' is the name of a copy"},
      {"new v\nretain v.0", "test:2: error: 'v.0' names no copy"},
      {"rule SET-99", "test:1: error: SPEC.md has no rule 'SET-99'"},
      {"new a\x1b[2J", "test:1: error: unexpected control character 0x1b"},
      {std::string("\xff\xfe"
                   "n\0e\0w\0",
                   8),
       "test:1: error: this is not UTF-8"},
      {"new o\n" + times(100'000, "on dealloc o {\n"),
       "test:66: error: blocks may nest at most 64"},
      {"new v\nretain v" + times(100'000, ".1"),
       "test:2: error: a name may go through at most 64 copies"},
      {"repeat 9999 {\nrepeat 9999 {\n}\n}",
       "test:3: error: a trace may run at most 10000000 commands"},
      {"new o\nthread {\nnew p\n}", "test:3: error: a thread may only"},
      {"thread {}\nchurn 500 {}", "test:2: error: a trace with threads cannot use"},
      {"churn 499 {}", "test:1: error: 'churn' needs at least 500"},
      {times(9, "thread {}\n"), "test:9: error: at most 8 threads"},
  };
  for (const auto &[text, message] : cases) {
    EXPECT_THAT([&text = text] { parse(text); },
                testing::ThrowsMessage<InputError>(testing::StartsWith(message)));
  }
}

} // namespace
} // namespace assoc::kit::test
