#include "expectation.hpp"

namespace assoc {

using Kind = Event::Kind;

Reply reply_before(std::span<const Event> events, std::size_t position) {
  const Event &reply = events[position - 1];
  if (reply.call.op != Op::list) {
    return reply.number;
  }
  std::size_t keys = 0;
  while (events[position - 2 - keys].kind == Kind::listed) {
    ++keys;
  }
  return static_cast<Reply>(keys);
}

void judge_expectation(const Trace &trace, std::span<const Event> events, std::size_t position,
                       Verdict &verdict) {
  const Event &event = events[position];
  const bool wrong =
      (event.kind == Kind::expected && event.number != reply_before(events, position)) ||
      (event.kind == Kind::observed && event.number != int(trace.commands[event.command].life));
  const bool missed = event.kind == Kind::unreached ||
                      (event.kind == Kind::skipped && trace.commands[event.command].expects());
  if ((wrong && !verdict.failed()) || (missed && verdict.kind == Verdict::Kind::pass)) {
    verdict.kind = wrong ? Verdict::Kind::wrong_expectation : Verdict::Kind::inconclusive;
    verdict.position = position;
  }
}

} // namespace assoc
