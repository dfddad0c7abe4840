// Concurrent histories, written out, that the checker must pass or blame on the right rule.
#include "judge.hpp"
#include "traces.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <sstream>

namespace assoc::kit::test {
namespace {

/// Writes a transcript from words. Objects are numbered in the order of their `new`.
///   5 starts the command on line 5; 5=2 ends it with that reply; 5! does both, replying 0
///   t1 goes on as that thread; pop is its pop; x2 is dying2 and then freed2
class History {
public:
  History(const Trace &trace, Transcript &transcript) : trace_(trace), transcript_(transcript) {}

  void write(const std::string &word) {
    if (word[0] != 'x' && std::exchange(is_popping_, false)) {
      add(Event::Kind::reply, {.op = Op::pop});
    }
    if (word[0] == 't') {
      go_on_as(static_cast<std::uint8_t>(word[1] - '0'));
    } else if (word[0] == 'x') {
      add(Event::Kind::dying, {.object = Id(word[1] - '0')});
      add(Event::Kind::freed, {.object = Id(word[1] - '0')});
    } else if (word.starts_with("dying") || word.starts_with("freed")) {
      add(word[0] == 'd' ? Event::Kind::dying : Event::Kind::freed, {.object = Id(word[5] - '0')});
    } else if (word == "pop") {
      add(Event::Kind::call, {.op = Op::pop});
      is_popping_ = true;
    } else {
      write_call(word);
    }
  }

private:
  void add(Event::Kind kind, const Call &call, std::int64_t number = 0) {
    transcript_.add({kind, thread_, command_, call, number});
  }

  void go_on_as(std::uint8_t thread) {
    if (started_.empty()) {
      add(Event::Kind::race, {});
    }
    thread_ = thread;
    if (thread != 0 && started_.insert(thread).second) {
      add(Event::Kind::call, {.op = Op::push});
      add(Event::Kind::reply, {.op = Op::push});
    }
  }

  void write_call(const std::string &word) {
    const auto command = std::ranges::find(trace_.commands, std::stoul(word), &Command::line);
    command_ = static_cast<std::uint32_t>(command - trace_.commands.begin());
    const Call call{.op = command->op,
                    .object = command->object,
                    .value = command->value,
                    .key = command->key.is_named() ? 0x1000 + (0x30 * command->key.number)
                                                   : command->key.number,
                    .policy = command->policy};
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) {
      add(Event::Kind::call, call);
    }
    if (equals != std::string::npos || word.back() == '!') {
      add(Event::Kind::reply, call,
          equals == std::string::npos ? 0 : std::stol(word.substr(equals + 1)));
    }
  }

  const Trace &trace_;
  Transcript &transcript_;
  std::set<std::uint8_t> started_;
  std::uint8_t thread_ = 0;
  std::uint32_t command_ = 0;
  bool is_popping_ = false;
};

Verdict judge_schedule(const std::string &text, const std::string &schedule,
                       Level level = Level::safe) {
  const Trace trace = parse(text);
  const SharedTranscript transcript;
  History history(trace, *transcript);
  std::istringstream words(schedule + " t0");
  for (std::string word; words >> word;) {
    history.write(word);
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
  EXPECT_EQ(race("t2 9! t1 6 6=2 pop x2"), Rule::THREAD_3);       // The set-nil released nothing.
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

TEST(Histories, OfAReleaseThatKillsWhatAnEntryHolds) {
  const std::string text = "new o\nnew v\nset o k v retain\nthread {\nrelease v\n}\nrelease o";
  EXPECT_EQ(broken(text, "1! 2! 3! t1 5! t0 7 dying1 x2 freed1 7=0"), Rule::none);
  EXPECT_EQ(broken(text, "1! 2! 3! t1 5 x2 5=0 t0 7 x1 7=0"), Rule::THREAD_3);
}

TEST(Histories, OfTwoCreators) {
  const std::string text = "new o\nnew v\nnew w\nthread {\ncreate o k v retain\n}\nthread "
                           "{\ncreate o k w retain\n}\nrelease o\nrelease v\nrelease w";
  const auto race = [&](const std::string &middle) {
    return broken(text, "1! 2! 3! " + middle + " t0 10 x1 10=0 11 x2 11=0 12 x3 12=0");
  };
  EXPECT_EQ(race("t1 5 t2 8 8=2 pop t1 5=2 pop"), Rule::none);
  EXPECT_EQ(race("t1 5 t2 8 8=3 pop t1 5=2 pop"), Rule::THREAD_6);
}

TEST(Histories, OfAWeakLoad) {
  const std::string text = "new a\nweak w a\nthread {\nrelease a\n}\nthread {\nload w\n}";
  EXPECT_EQ(broken(text, "1! 2! t1 4 t2 7! t1 x1 4=0"), Rule::none);
  EXPECT_EQ(broken(text, "1! 2! t2 7 t1 4! t2 x1 7=1"), Rule::none);
  EXPECT_EQ(broken(text, "1! 2! t2 7! t1 4 x1 4=0"), Rule::THREAD_7);
  EXPECT_EQ(broken(text, "1! 2! t1 4 x1 4=0 t2 7 7=1"), Rule::THREAD_7);
  EXPECT_EQ(broken(text, "1! 2! t2 7 x1 7=1 t1 4!"), Rule::THREAD_7);
}

TEST(Histories, OfAWeakLoadWhileAnEntryHoldsTheObject) {
  const std::string text = "new o\nnew a\nweak w a\nset o k a retain\nthread {\nrelease "
                           "a\n}\nthread {\nload w\n}\nrelease o";
  const auto race = [&](const std::string &middle) {
    return broken(text, "1! 2! 3! 4! t1 6 t2 " + middle + " t1 6=0 t0 11 dying1 x2 freed1 11=0");
  };
  EXPECT_EQ(race("9 9=2"), Rule::none);
  EXPECT_EQ(race("9!"), Rule::THREAD_7);
}

TEST(Histories, WithAWaivedRuleAreExcused) {
  const std::string text =
      "new o\nthread {\nset o 0 o assign\nget o 0\n}\nthread {\nget o k\n}\nrelease o";
  const std::string lost = "1! t2 7 t1 3! 4! t2 7=0 t0 9 x1 9=0";
  EXPECT_EQ(judge_schedule(text, lost).kind, Verdict::Kind::broken_rule);
  EXPECT_EQ(judge_schedule(text, lost, Level::core).kind, Verdict::Kind::excused);
}

} // namespace
} // namespace assoc::kit::test
