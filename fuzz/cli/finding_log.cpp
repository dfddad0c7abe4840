#include "finding_log.hpp"

#include "explain.hpp"
#include "input_error.hpp"
#include "output_files.hpp"
#include "print.hpp"

#include <fmt/format.h>

namespace assoc::kit {

void FindingLog::add(const Finding &finding, Witness &witness, const Trial &trial,
                     const std::string &origin) {
  Explanation e = explain(trial);
  witness.remark = e.summary;
  if (finding.is_known()) {
    return;
  }
  e.needs = needs_in_words(witness);
  e.origin = origin;
  e.file = "(not saved)";
  const std::string text = trace_text(witness.trace);
  try {
    const std::string folder = setup_.options.save.value_or("assoc-failures");
    e.file = save_new_file(folder, e.rule, "trace", text);
    e.reproduce = setup_.replay_command(e.file);
    if (const std::string output = trial.ending.output; !output.empty()) {
      e.output_file =
          save_new_file(folder, std::filesystem::path(e.file).stem().string(), "log", output);
    }
  } catch (const InputError &error) {
    e.reproduce = fmt::format("not saved ({})", error.what()); // The report still holds the trace.
  }
  if (&witness == finding.witnesses.data()) {
    show(fmt::format("{}{}\n",
                     finding.witnesses.size() > 1 ? "A plainer sign of a bug that is shown above:\n"
                                                  : "",
                     explanation_text(e)));
  }
  explanations_[text] = std::move(e);
}

Explanation FindingLog::explanation_of(const Finding &finding) const {
  Explanation lead = explanations_.at(trace_text(finding.witnesses.front().trace));
  for (const Witness &witness : std::span(finding.witnesses).subspan(1)) {
    const Explanation &other = explanations_.at(trace_text(witness.trace));
    lead.also.push_back(fmt::format("{}: {} ({})", other.rule, other.summary, other.file));
  }
  return lead;
}

} // namespace assoc::kit
