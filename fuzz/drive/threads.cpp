// Thread blocks. The driver plans every call beforehand, changes nothing of its own while the
// threads run, and afterwards catches up from the transcript.
#include "driver.hpp"

#include "instructions.hpp"

#include <algorithm>
#include <map>

namespace assoc::kit {
namespace {

using Kind = Event::Kind;

/// Far more than any race inside the limits can cause.
constexpr std::size_t most_racing_events = 1 << 22;

model::UserCode user_code(Callback callback) {
  if (callback == Callback::copy || callback == Callback::notice) {
    return callback == Callback::copy ? model::UserCode::copy : model::UserCode::notice;
  }
  return model::UserCode::dealloc;
}

} // namespace

/// For each of a thread's commands: the object if it gives up a reference that the trace held
/// before the race, and otherwise nil.
std::vector<Id> Driver::references_taken_by(std::size_t opener) const {
  std::vector<Id> taken;
  std::map<Id, int> own;
  for (std::size_t index = opener + 1; trace_->commands[index].op != Op::end; ++index) {
    const Command &command = trace_->commands[index];
    const Id id = objects_.lookup(command.object, std::nullopt);
    const bool gives_up = gives_up_reference(command.op);
    taken.push_back(gives_up && own[id] == 0 ? id : nil);
    own[id] += int{command.op == Op::retain} - int{gives_up && own[id] > 0};
  }
  return taken;
}

/// `lost` counts, by id, the references that all the threads together take from the trace.
void Driver::plan_thread(std::size_t opener, std::size_t thread,
                         const std::vector<std::uint32_t> &lost) {
  const std::vector<Id> taken = references_taken_by(opener);
  const auto add = [&](std::size_t command, const Call &call) {
    if (capabilities_.has(Capability::pools) || (call.op != Op::push && call.op != Op::pop)) {
      races_.plan(thread).push_back(
          {Kind::call, std::uint8_t(thread + 1), static_cast<std::uint32_t>(command), call});
    }
  };
  std::map<Id, int> own;
  int pools = 1;
  add(opener, {.op = Op::push});
  for (std::size_t step = 0; step < taken.size(); ++step) {
    // An object is safe to use if the trace outlasts the race with it, or this thread holds it.
    const auto is_safe = [&](Id id) {
      return !objects_[id].is_instance() || objects_[id].held > lost[id] || own[id] > 0 ||
             (objects_[id].held == lost[id] &&
              std::ranges::count(std::span(taken).subspan(step), id) > 0);
    };
    command_ = static_cast<std::uint32_t>(opener + 1 + step);
    const Command &command = trace_->commands[command_];
    ask_for_addresses(command, std::nullopt);
    Call call;
    std::optional<Skip> why = objects_.resolve(command, std::nullopt, call);
    if (!why && !(is_safe(call.object) && is_safe(call.value))) {
      why = Skip::undefined;
    } else if (!why && taken[step] != nil && objects_[call.object].held < lost[call.object]) {
      why = Skip::not_held;
    } else if (call.op == Op::pop && pools == 1) {
      why = Skip::no_pool;
    }
    if (why) {
      skip(*why);
      continue;
    }
    if (call.op == Op::weak && !objects_.is_in_use(call.key)) {
      make_call({.op = Op::weak, .key = call.key}); // So that the port makes no slot in the race.
    }
    pools += int{call.op == Op::push} - int{call.op == Op::pop};
    own[call.object] +=
        int{call.op == Op::retain} - int{gives_up_reference(call.op) && taken[step] == nil};
    if (call.op != Op::retain && !gives_up_reference(call.op)) {
      objects_.apply(command, std::nullopt, call);
    }
    stores_ += stores_value(call.op) ? 1 : 0;
    if (stores_value(call.op) && policy::is_system(call.policy)) {
      system_sets_.push_back(call);
    }
    add(command_, call);
  }
  for (; pools > 0; --pools) {
    add(opener, {.op = Op::pop});
  }
}

Id Driver::report_in_race(Callback callback, std::uint64_t subject) {
  Stepping::pause();
  if (transcript_->count() > race_start_ + most_racing_events) {
    stop(Stop::flood, "the port reported events without end");
  }
  const auto id = static_cast<Id>(subject);
  Id answer = nil;
  if (callback == Callback::listed) {
    RaceRunner::record(Kind::listed, {.key = subject});
  } else if (is_well_formed(callback, subject)) {
    is_unobserved(callback, id) ? RaceRunner::record_nothing()
                                : RaceRunner::record(kind_of(callback), {.object = id});
    const std::uint32_t hook = runs_hooks(callback) ? first_hook(callback, id) : 0;
    if (hook != 0 && trace_->commands[hooks_[hook].command + 1].op == Op::wait) {
      RaceRunner::record(Kind::waits, {.object = id}, int(user_code(callback)));
      RaceRunner::wait_for_the_others();
    }
    if (callback == Callback::copy) { // Never a new object, since a port makes none in a race.
      answer = objects_[id].copies == Copies::nothing ? nil : id;
      RaceRunner::record(Kind::copied, {.object = id}, answer);
    }
  }
  Stepping::resume();
  return answer;
}

void Driver::catch_up_with_race(std::size_t start) {
  const std::span<const Event> events = transcript_->events();
  for (std::size_t position = start; position < events.size() && running(); ++position) {
    const Event &event = events[position];
    const Id id = event.call.object;
    if (options_.on_event) {
      options_.on_event(event);
    }
    if (event.kind == Kind::call && gives_up_reference(event.call.op)) {
      objects_[id].held -= objects_[id].held > 0 ? 1 : 0;
    } else if (event.is_call(Op::retain)) {
      ++objects_[id].held;
    } else if (event.kind == Kind::copied) {
      objects_.add_copy(id, static_cast<Id>(event.number));
    } else if (!note_life(event.kind, id)) {
      stop(Stop::impossible, "the port reported an impossible death");
    }
    for (const auto &[callback, word] : hook_words.words) {
      const std::uint32_t first = kind_of(callback) == event.kind ? take_hooks(callback, id) : 0;
      for (std::uint32_t hook = first; hook != 0; hook = hooks_[hook].next) {
        command_ = hooks_[hook].command + 1;
        command_ += hook == first && trace_->commands[command_].op == Op::wait ? 1 : 0;
        if (trace_->commands[command_].op != Op::end) {
          skip(Skip::in_race);
        }
      }
    }
  }
}

/// Runs the thread blocks that stand together from `index`, and gives the index of their last line.
std::size_t Driver::run_threads(std::size_t index) {
  const std::vector<Command> &commands = trace_->commands;
  std::vector<std::size_t> openers;
  std::vector<std::uint32_t> lost(objects_.end());
  std::size_t end = index;
  for (; end < commands.size() && commands[end].op == Op::thread; end = trace_->last_of(end) + 1) {
    openers.push_back(end);
    for (const Id id : references_taken_by(end)) {
      ++lost[id];
    }
  }
  for (std::size_t thread = 0; thread < openers.size(); ++thread) {
    races_.plan(thread).clear();
    plan_thread(openers[thread], thread, lost);
  }
  command_ = static_cast<std::uint32_t>(index);
  record(Kind::race);
  race_start_ = transcript_->count();
  if (running()) {
    races_.race(threads_run_, openers.size(), *transcript_, *options_.heartbeat);
  }
  threads_run_ += static_cast<std::uint32_t>(openers.size());
  if (transcript_->stopped() == Stop::out_of_room) { // What was not recorded cannot be followed.
    stop(Stop::out_of_room, "");
  }
  catch_up_with_race(race_start_);
  return end - 1;
}

} // namespace assoc::kit
