#include "expectation.hpp"

namespace assoc::kit {

using Kind = Event::Kind;

Reply reply_before(std::span<const Event> events, std::size_t position) {
  const Event &reply = events[position - 1];
  if (about(reply.call.op).result != Result::key_count) {
    return reply.number;
  }
  std::size_t keys = 0;
  while (events[position - 2 - keys].kind == Kind::listed) {
    ++keys;
  }
  return static_cast<Reply>(keys);
}

void judge_expectation(const Run &run, const model::Model &model, std::size_t position,
                       Verdict &verdict) {
  const Event &event = run.events[position];
  const auto is_met = [&](Reply reply) {
    // Two objects that have had one address are one pointer.
    return reply == event.number ||
           (gives_object(event.call.op) && reply > 0 && event.number > 0 &&
            event.number <= UINT32_MAX && model.addresses().same(Id(reply), Id(event.number)));
  };
  const std::vector<Command> &commands = run.trace.commands;
  const bool wrong =
      (event.kind == Kind::expected && !is_met(reply_before(run.events, position))) ||
      (event.kind == Kind::observed && event.number != int(commands[event.command].life));
  const bool missed = event.kind == Kind::unreached ||
                      (event.kind == Kind::skipped && commands[event.command].expects());
  if ((wrong && !verdict.failed()) || (missed && verdict.kind == Verdict::Kind::pass)) {
    verdict.kind = wrong ? Verdict::Kind::wrong_expectation : Verdict::Kind::inconclusive;
    verdict.position = position;
  }
}

} // namespace assoc::kit
