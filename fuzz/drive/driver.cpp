#include "driver.hpp"

#include <fmt/format.h>

#include <utility>

namespace assoc {

using Kind = Event::Kind;

Driver::Driver(Port &port)
    : port_(port), has_pools_(port.capabilities().has(Capability::pools)),
      can_reclass_(port.capabilities().has(Capability::class_change)), crew_(port) {}

void Driver::run(const Trace &trace, Transcript &transcript) {
  trace_ = &trace;
  transcript_ = &transcript;
  transcript.clear();
  cast_.start(trace);
  hooks_.resize(1);
  armed_.clear();
  reached_.assign(trace.commands.size(), false);
  system_sets_.clear();
  command_ = Event::no_command;
  depth_ = pools_ = 0;
  hooks_muted_ = false;
  port_.listen(*this);
  try {
    make_call({.op = Op::reset});
    push_pool();
    outer_pools_ = pools_;
    run_block(0, 0);
    wind_down();
    transcript.finish();
  } catch (const PortFault &fault) {
    stop(fault.stop, fault.what());
  }
}

void Driver::record(const Event &event) {
  if (pulse != nullptr) {
    pulse->store(pulse->load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  if (running() && !transcript_->add(event)) {
    stop(Stop::flood, "the port reported events without end");
  }
}

void Driver::record(Kind kind, const Call &call, std::int64_t number) {
  record({.kind = kind, .command = command_, .call = call, .number = number});
}

void Driver::stop(Stop reason, std::string_view detail) {
  transcript_->stop(reason, detail);
  if (on_stop) {
    on_stop();
  }
}

void Driver::make_call(const Call &call) {
  callbacks_in_a_row_ = 0;
  record(Kind::call, call);
  if (running()) {
    const Reply reply = port_.call(call);
    record(Kind::reply, call, reply);
  }
}

void Driver::push_pool() {
  ++pools_;
  if (has_pools_) {
    make_call({.op = Op::push});
  }
}

void Driver::pop_pools_to(std::size_t depth) {
  while (pools_ > depth) {
    if (has_pools_) {
      make_call({.op = Op::pop});
    }
    --pools_;
  }
}

void Driver::run_block(std::size_t index, std::uint64_t round) {
  const std::uint32_t outer = command_;
  const std::vector<Command> &commands = trace_->commands;
  for (; index < commands.size() && commands[index].op != Op::end && running(); ++index) {
    const Command &command = commands[index];
    command_ = static_cast<std::uint32_t>(index);
    reached_[index] = true;
    switch (command.op) {
    case Op::on:
      arm(index, round);
      index = trace_->last_of(index);
      break;
    case Op::repeat:
      ++depth_;
      for (std::uint64_t inner = 0; inner < command.number; ++inner) {
        run_block(index + 1, inner);
      }
      --depth_;
      index = trace_->last_of(index);
      break;
    case Op::thread:
      index = run_threads(index);
      break;
    case Op::expect:
      run_expect(command);
      break;
    case Op::push:
      push_pool();
      break;
    case Op::pop:
      pools_ > outer_pools_ ? pop_pools_to(pools_ - 1)
                            : record(Kind::skipped, {}, int(Skip::no_pool));
      break;
    default:
      run_call(command, round);
    }
  }
  command_ = outer;
}

void Driver::run_expect(const Command &command) {
  const Id id = cast_.lookup(command.object);
  id == nil ? record(Kind::skipped, {}, int(Skip::absent))
            : record(Kind::observed, {.object = id}, int(cast_[id].life));
}

void Driver::run_call(const Command &command, std::uint64_t round) {
  Call call;
  if (const std::optional<Skip> skip = cast_.resolve(command, round, call)) {
    record(Kind::skipped, {}, int(*skip));
    return;
  }
  cast_.apply(command, call);
  if (stores_value(call.op) && policy::is_system(call.policy)) {
    system_sets_.push_back(call);
  }
  if (call.op == Op::dispose) {
    dispose(call.object);
    return;
  }
  // A caller must keep the owner and the value alive through copy and the notice, whatever they do.
  const bool pinned =
      stores_value(call.op) && call.value != nil &&
      (hooks_of(Callback::notice, call.object).first != 0 ||
       (policy::copies(call.policy) && hooks_of(Callback::copy, call.value).first != 0));
  if (pinned) {
    pin(Op::retain, call);
  }
  make_call(call);
  if (command.has_expected) {
    Reply expected = command.expected;
    if (command.expects_object() && expected != nil) {
      const Id id = cast_.lookup(static_cast<Name>(expected));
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
    if (!cast_[id].is_instance()) {
      cast_[cast_[id].named_class == nil ? id : cast_[id].named_class].dependents +=
          op == Op::retain ? 1 : -1;
    } else if (cast_[id].life == Life::alive) {
      make_call({.op = op, .object = id});
    }
  }
}

void Driver::dispose(Id id) {
  cast_[id].life = Life::dying;
  make_call({.op = Op::dispose, .object = id});
  cast_.mark_freed(id);
}

Driver::HookList &Driver::hooks_of(Callback callback, Id id) {
  if (id >= armed_.size()) {
    armed_.resize(cast_.end() + 16);
  }
  return armed_[id][static_cast<std::size_t>(callback)];
}

void Driver::arm(std::size_t index, std::uint64_t round) {
  const Command &command = trace_->commands[index];
  const Id id = cast_.lookup(command.object);
  if (id == nil || cast_[id].life == Life::freed) {
    record(Kind::skipped, {}, int(Skip::absent));
    return;
  }
  const auto added = static_cast<std::uint32_t>(hooks_.size());
  hooks_.push_back({command_, 0, round});
  HookList &list = hooks_of(command.hook, id);
  (list.first == 0 ? list.first : hooks_[list.last].next) = added;
  list.last = added;
  record(Kind::armed, {.object = id}, int(command.hook));
}

void Driver::run_hooks(Callback callback, Id id) {
  std::uint32_t hook = std::exchange(hooks_of(callback, id), {}).first;
  for (; hook != 0 && !hooks_muted_; hook = hooks_[hook].next) {
    ++hooks_run_;
    const std::size_t outer = std::exchange(outer_pools_, pools_);
    run_block(hooks_[hook].command + 1, hooks_[hook].round);
    pop_pools_to(outer_pools_);
    outer_pools_ = outer;
  }
}

/// False if the callback leaves no sound way to go on.
bool Driver::note_life(Callback callback, std::uint64_t subject) {
  const auto id = static_cast<Id>(subject);
  if (callback > Callback::listed || subject == nil || subject >= cast_.end()) {
    stop(Stop::garbage, fmt::format("the port reported an unknown event or object ({})", subject));
    return false;
  }
  if (callback == Callback::dying || callback == Callback::freed) {
    const Life before = callback == Callback::dying ? Life::alive : Life::dying;
    if (!cast_[id].is_instance() || cast_[id].life != before) {
      record(static_cast<Kind>(callback), {.object = id});
      stop(Stop::impossible, "the port reported an impossible death");
      return false;
    }
    if (callback == Callback::dying) {
      cast_[id].life = Life::dying;
    } else {
      cast_.mark_freed(id);
    }
  }
  return true;
}

Id Driver::report(Callback callback, std::uint64_t subject) {
  if (crew_.record(callback, subject) || !running()) {
    return nil;
  }
  if (callback == Callback::listed) {
    record(Kind::listed, {.key = subject});
    return nil;
  }
  const auto id = static_cast<Id>(subject);
  if (!note_life(callback, subject)) {
    return nil;
  }
  callbacks_in_a_row_ = callback == Callback::freed ? 0 : callbacks_in_a_row_ + 1;
  if (callbacks_in_a_row_ > 4 * limits::chain_depth) {
    stop(Stop::flood, "the port reported events without end");
  }
  // Unless a hook waits for it, a runtime may skip or move a destructor or notice unobserved.
  if ((callback == Callback::destruct || callback == Callback::notice) &&
      hooks_of(callback, id).first == 0) {
    return nil;
  }
  record(static_cast<Kind>(callback), {.object = id});
  if (callback == Callback::freed) {
    --depth_;
    return nil;
  }
  if (++depth_ > limits::chain_depth) {
    stop(Stop::too_deep,
         fmt::format("deallocs and hooks may nest at most {} deep", limits::chain_depth));
  }
  run_hooks(callback, id);
  depth_ -= callback == Callback::dying ? 0 : 1;
  if (callback != Callback::copy) {
    return nil;
  }
  const Id copy = cast_.add_copy(id);
  record(Kind::copied, {.object = id}, copy);
  return copy;
}

} // namespace assoc
