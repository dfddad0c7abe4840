#include "steer.hpp"

#include "edit.hpp"
#include "judge.hpp"
#include "model_port.hpp"

namespace assoc {

Steering::Steering(const Scope &scope)
    : scope_(scope),
      // The generator itself keeps to the capabilities, but for atomic gets with no pools.
      is_needed_(scope.waived != Scope(Level::safe, scope.capabilities).waived ||
                 scope.waived.has(Rule::GET_3)),
      model_(std::make_unique<ModelPort>(), *transcript_) {
  scope_.capabilities = model_.capabilities();
}

void Steering::apply(Trace &trace) {
  for (std::size_t before = 0; is_needed_ && before != trace.commands.size();) {
    before = trace.commands.size();
    transcript_->clear();
    // The rules that a race calls on do not depend on how it runs.
    const Verdict verdict =
        trace.has_threads() ? judge(trace, *transcript_, scope_) : model_.check(trace, scope_);
    if (!verdict.outside_scope.empty()) {
      drop_commands(trace, verdict.outside_scope);
    }
  }
}

} // namespace assoc
