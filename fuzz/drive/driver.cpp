#include "driver.hpp"

#include <fmt/format.h>

#include <utility>

namespace assoc::kit {

using Kind = Event::Kind;

Driver::Driver(Port &port, DriverOptions options)
    : port_(port), options_(std::move(options)), capabilities_(port.capabilities()), races_(port),
      objects_(capabilities_.has(Capability::wide_keys), options_.layout) {
  options_.heartbeat = options_.heartbeat != nullptr ? options_.heartbeat : &unheard_;
}

void Driver::run(const Trace &trace, Transcript &transcript) {
  trace_ = &trace;
  transcript_ = &transcript;
  transcript.clear();
  objects_.start(trace);
  reached_.assign(trace.commands.size(), false);
  command_ = Event::no_command;
  threads_run_ = 0;
  hook_depth_ = 0;
  port_.listen(*this);
  options_.heartbeat->is_in_port.store(true, std::memory_order_relaxed);
  try {
    begin();
    run_block(0, std::nullopt);
    wind_down();
    for (command_ = 0; command_ < reached_.size(); ++command_) {
      if (!reached_[command_] && trace.commands[command_].expects()) {
        record(Kind::unreached);
      }
    }
  } catch (const PortFault &fault) {
    stop(fault.stop, fault.what());
  }
  options_.heartbeat->is_in_port.store(false, std::memory_order_relaxed);
}

void Driver::begin() {
  objects_.restart();
  hooks_.resize(1);
  armed_.clear();
  system_sets_.clear();
  dealloc_depth_ = pools_ = stores_ = 0;
  hooks_muted_ = false;
  make_call({.op = Op::reset});
  push_pool();
  outer_pools_ = pools_;
}

void Driver::record(Kind kind, const Call &call, std::int64_t number) {
  options_.heartbeat->beat();
  if (!running()) {
    return;
  }
  // Built in place, since a copy of what was just written field by field stalls the processor.
  transcript_->add({.kind = kind, .command = command_, .call = call, .number = number});
  if (options_.on_event) [[unlikely]] {
    options_.on_event({.kind = kind, .command = command_, .call = call, .number = number});
  }
  if (transcript_->count() > limits::events) {
    stop(Stop::past_limit, fmt::format("a run may have at most {} events", limits::events));
  }
}

void Driver::stop(Stop reason, std::string_view detail) {
  transcript_->stop(reason, detail);
  if (options_.on_stop) {
    options_.on_stop();
  }
}

Reply Driver::make_call(const Call &call) {
  callbacks_in_a_row_ = 0;
  record(Kind::call, call);
  if (!running()) {
    return 0;
  }
  const Reply reply = port_.call(call);
  record(Kind::reply, call, reply);
  return reply;
}

void Driver::push_pool() {
  ++pools_;
  if (capabilities_.has(Capability::pools)) {
    make_call({.op = Op::push});
  }
}

void Driver::pop_pools_to(std::size_t depth) {
  while (pools_ > depth) {
    if (capabilities_.has(Capability::pools)) {
      make_call({.op = Op::pop});
    }
    --pools_;
  }
}

void Driver::run_block(std::size_t index, Round round) {
  const std::uint32_t outer = command_;
  const std::vector<Command> &commands = trace_->commands;
  for (; index < commands.size() && commands[index].op != Op::end && running(); ++index) {
    const Command &command = commands[index];
    command_ = static_cast<std::uint32_t>(index);
    reached_[index] = true;
    switch (command.op) {
    case Op::on:
      arm(index, round);
      break;
    case Op::repeat:
      hook_depth_ += hook_depth_ > 0 ? 1 : 0; // Inside a hook it takes stack as another would.
      for (std::uint32_t inner = 0; inner < command.rounds; ++inner) {
        run_block(index + 1, inner);
      }
      hook_depth_ -= hook_depth_ > 0 ? 1 : 0;
      break;
    case Op::churn:
      run_churn(index);
      break;
    case Op::thread:
      index = run_threads(index);
      break;
    case Op::wait:
      skip(Skip::no_race);
      break;
    case Op::reset:
      wind_down();
      begin();
      break;
    case Op::expect:
      run_expect(command, round);
      break;
    case Op::push:
      push_pool();
      break;
    case Op::pop:
      pools_ > outer_pools_ ? pop_pools_to(pools_ - 1) : skip(Skip::no_pool);
      break;
    default:
      run_call(command, round);
    }
    index = opens_block(commands[index].op) ? trace_->last_of(index) : index;
  }
  command_ = outer;
}

/// Each round's objects go before the next round's come.
void Driver::run_churn(std::size_t index) {
  const std::uint32_t rounds = trace_->commands[index].rounds / options_.churn_divisor;
  for (std::uint32_t round = 0; round < rounds && running(); ++round) {
    const Id first = objects_.end();
    push_pool();
    const std::size_t outer = std::exchange(outer_pools_, pools_);
    run_block(index + 1, round);
    release_held(first);
    pop_pools_to(std::exchange(outer_pools_, outer) - 1);
  }
}

void Driver::run_expect(const Command &command, Round round) {
  const Id id = objects_.lookup(command.object, round);
  id == nil ? skip(Skip::absent) : record(Kind::observed, {.object = id}, int(objects_[id].life));
}

void Driver::ask_for_addresses(const Command &command, Round round) {
  for (const Name name : {command.key.object(), command.source.object()}) {
    const Id id = name == nil ? nil : objects_.lookup(name, round);
    if (id != nil && objects_[id].life != Life::freed && !objects_.knows_address(id)) {
      objects_.note_address(id, std::uint64_t(make_call({.op = Op::address, .object = id})));
    }
  }
}

void Driver::run_call(const Command &command, Round round) {
  ask_for_addresses(command, round);
  Call call;
  if (const std::optional<Skip> why = objects_.resolve(command, round, call)) {
    skip(*why);
    return;
  }
  if (gives_up_reference(call.op) && objects_[call.object].held == 0) {
    skip(Skip::not_held);
    return;
  }
  objects_.apply(command, round, call);
  if (call.op == Op::dispose) {
    dispose(call.object);
    return;
  }
  stores_ += stores_value(call.op) ? 1 : 0;
  if (stores_value(call.op) && policy::is_system(call.policy)) {
    system_sets_.push_back(call);
  }
  // A caller must keep the owner and the value alive through copy and the notice, whatever they do.
  const bool pinned =
      stores_value(call.op) && call.value != nil &&
      (first_hook(Callback::notice, call.object) != 0 ||
       (policy::copies(call.policy) && first_hook(Callback::copy, call.value) != 0));
  if (pinned) {
    pin(Op::retain, call);
  }
  make_call(call);
  if (command.has_expected) {
    Reply expected = command.expected;
    if (command.expects_object() && expected != nil) {
      const Id id = objects_.lookup(static_cast<Name>(expected), round);
      expected = id == nil ? INT64_MAX : Reply{id};
    }
    record(Kind::expected, call, expected);
  }
  if (pinned) {
    pin(Op::release, call);
  }
}

void Driver::pin(Op op, const Call &call) {
  for (const Id id : {call.value, call.object}) {
    if (!objects_[id].is_instance()) {
      objects_.class_behind(id).dependents += op == Op::retain ? 1 : -1;
    } else if (objects_[id].life == Life::alive) {
      make_call({.op = op, .object = id});
    }
  }
}

void Driver::dispose(Id id) {
  objects_[id].life = Life::dying;
  if (const Id metaclass = objects_[id].metaclass; metaclass != nil) {
    objects_[metaclass].life = Life::dying;
  }
  make_call({.op = Op::dispose, .object = id});
  objects_.mark_freed(id);
}

} // namespace assoc::kit
