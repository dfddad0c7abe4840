// Concurrent histories, written out, that the checker must pass or blame on the right rule.
#include "judge.hpp"
#include "traces.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

namespace assoc::kit::test {
namespace {

/// Objects are numbered in the order of their `new`. The words of a schedule are:
///   5 starts the command on line 5; 5=2 ends it with that reply; 5! does both, replying 0
///   t1 goes on as that thread; pop is its pop; x2 is the death of object 2
Verdict judge_schedule(const std::string &text, const std::string &schedule,
                       Level level = Level::safe) {
  const Trace trace = parse(text);
  const SharedTranscript transcript;
  std::uint8_t thread = 0;
  const auto add = [&](Event::Kind kind, const Call &call, std::int64_t number = 0) {
    transcript->add({.kind = kind, .thread = thread, .call = call, .number = number});
  };
  std::istringstream words(schedule);
  for (std::string word; words >> word;) {
    if (word[0] == 't') {
      thread = static_cast<std::uint8_t>(word[1] - '0');
    } else if (word[0] == 'x') {
      add(Event::Kind::dying, {.object = Id(word[1] - '0')});
      add(Event::Kind::freed, {.object = Id(word[1] - '0')});
    } else if (word == "pop") {
      add(Event::Kind::call, {Op::pop});
    } else {
      const Command &command = *std::ranges::find(trace.commands, std::stoul(word), &Command::line);
      const Call call{command.op,    command.object,     command.value,
                      command.other, command.key.number, command.number};
      const std::size_t equals = word.find('=');
      if (equals == std::string::npos) {
        add(Event::Kind::call, call);
      }
      if (equals != std::string::npos || word.back() == '!') {
        add(Event::Kind::reply, call,
            equals == std::string::npos ? 0 : std::stol(word.substr(equals + 1)));
      }
    }
  }
  return judge(trace, *transcript, Scope(level, Capabilities::all()));
}

Rule broken(const std::string &text, const std::string &schedule) {
  const Verdict verdict = judge_schedule(text, schedule);
  EXPECT_EQ(verdict.kind == Verdict::Kind::pass, verdict.rule == Rule::none);
  return verdict.rule;
}

TEST(Histories, OfAGetAndASetNil) {
  const std::string text = "new o\nnew v\nset o k v retain\nrelease v\nthread {\nget o "
                           "k\n}\nthread {\nset o k nil\n}\nrelease o";
  const auto race = [&](const std::string &middle) {
    return broken(text, "1! 2! 3! 4! " + middle + " t0 11 x1 11=0");
  };
  EXPECT_EQ(race("t1 6 t2 9! t1 6=2 pop x2"), Rule::none);
  EXPECT_EQ(race("t1 6 t2 9 x2 9=0 t1 6=0 pop"), Rule::none);
  EXPECT_EQ(race("t1 6! pop t2 9 x2 9=0"), Rule::THREAD_1);       // Nil before the set-nil began.
  EXPECT_EQ(race("t2 9! t1 6 6=2 pop x2"), Rule::THREAD_1);       // The value after it ended.
  EXPECT_EQ(race("t1 6 t2 9 x2 9=0 t1 6=2 pop"), Rule::THREAD_2); // A dead value.
  EXPECT_EQ(race("t1 6 6=2 pop x2 t2 9!"), Rule::THREAD_3); // It died while the entry held it.
  EXPECT_EQ(race("t1 6 6=2 pop t2 9!"), Rule::THREAD_3);    // It never died.
}

TEST(Histories, OfARemoveThatReturnsEarly) {
  const std::string text = "new o\nthread {\nset o k o assign\n}\nthread {\nset o mine o "
                           "assign\nremove o\nget o mine\n}\nrelease o";
  const std::string early = "1! t1 3 t2 6! 7! 8 8=1 t1 3=0 t0 10 x1 10=0";
  EXPECT_EQ(broken(text, "1! t1 3 t2 6! 7! 8! t1 3=0 t0 10 x1 10=0"), Rule::none);
  EXPECT_EQ(broken(text, early), Rule::THREAD_5);
  EXPECT_EQ(judge_schedule(text, early, Level::objc4).kind, Verdict::Kind::excused);
}

TEST(Histories, OfTwoCreators) {
  const std::string text = "new o\nnew v\nnew w\nthread {\ncreate o k v retain\n}\nthread "
                           "{\ncreate o k w retain\n}\nrelease o\nrelease v\nrelease w";
  const auto race = [&](const std::string &middle) {
    return broken(text, "1! 2! 3! " + middle + " t0 10 x1 10=0 11 x2 11=0 12 x3 12=0");
  };
  EXPECT_EQ(race("t1 5 t2 8 8=2 t1 5=2"), Rule::none);
  EXPECT_EQ(race("t1 5 t2 8 8=3 t1 5=2"), Rule::THREAD_6);
}

TEST(Histories, OfAWeakLoad) {
  const std::string text = "new a\nweak w a\nthread {\nrelease a\n}\nthread {\nload w\n}";
  EXPECT_EQ(broken(text, "1! 2! t1 4 t2 7! t1 x1 4=0"), Rule::none);
  EXPECT_EQ(broken(text, "1! 2! t2 7 t1 4! t2 x1 7=1"), Rule::none);
  EXPECT_EQ(broken(text, "1! 2! t2 7! t1 4 x1 4=0"), Rule::THREAD_7);
  EXPECT_EQ(broken(text, "1! 2! t1 4 x1 4=0 t2 7 7=1"), Rule::THREAD_7);
  EXPECT_EQ(broken(text, "1! 2! t2 7 x1 7=1 t1 4!"), Rule::THREAD_3);
}

} // namespace
} // namespace assoc::kit::test
