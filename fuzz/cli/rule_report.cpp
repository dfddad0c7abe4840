#include "rule_report.hpp"

#include "explain.hpp"
#include "files.hpp"
#include "input_error.hpp"
#include "print.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assoc {
namespace {

Explanation explain_finding(const Options &options, const Target &target, Finding &finding,
                            bool save) {
  Trace &trace = finding.trial.trace;
  const Rule rule = finding.trial.verdict.rule;
  std::string problem;
  trace.tags = {};
  if (rule != Rule::none) {
    trace.tags.add(rule);
  }
  for (std::uint32_t line = trace.tags.empty() ? 1 : 2; Command & command : trace.commands) {
    command.line = line++;
  }
  const std::string_view stem = rule == Rule::none ? "expectation" : info(rule).id;
  trace.file = "(not saved)";
  try {
    trace.file = save ? save_new_trace(options.save, stem, trace_text(trace)) : trace.file;
  } catch (const InputError &error) {
    problem = fmt::format("not saved ({})", error.what()); // The report still holds the trace.
  }
  Explanation explanation = explain(finding.trial);
  explanation.origin = finding.origin;
  explanation.reproduce = save && problem.empty() ? target.replay_command(trace.file) : problem;
  return explanation;
}

Explanation explain_doubt(const Options &options, const Target &target, Finding &doubt) {
  Explanation explanation = explain_finding(options, target, doubt, false);
  if (doubt.trial.verdict.failed()) {
    explanation.file = "search";
    explanation.line = 0;
    explanation.kind = "inconclusive";
    explanation.rule = "";
    explanation.sentence =
        "this failed, and then passed in a fresh process: the port carries damage from one "
        "trace to the next, or fails only now and then";
  }
  return explanation;
}

Row row_without_finding(const Target &target, const Campaign &campaign, const RuleInfo &rule,
                        Reach reach) {
  Row row{std::string(rule.id), std::string(rule.sentence), Standing::not_checked,
          target.why_waived(rule.rule)};
  const std::uint64_t passes = campaign.tally.by_rule[static_cast<std::size_t>(rule.rule)];
  if (!row.note.empty()) {
    return row;
  }
  if (const auto known = target.known.find(rule.rule); known != target.known.end()) {
    // A race that did not show this time proves nothing.
    const bool has_gone = reach == Reach::all && passes > 0 && !rule.needs.has(Capability::threads);
    row.standing = has_gone ? Standing::unexpected_pass : Standing::known;
    row.note = has_gone ? "take it out of the known failures" : known->second;
  } else if (passes > 0) {
    row.standing = Standing::pass;
    row.note = fmt::format("{} {}", passes, passes == 1 ? "trace" : "traces");
  } else {
    row.note = campaign.findings.empty() && target.known.empty()
                   ? "no trace reached it"
                   : "no trace reached it past the failures";
  }
  return row;
}

} // namespace

void report_rules(const Options &options, const Target &target, Campaign &campaign, Reach reach,
                  Report &report) {
  const auto finding_for = [&](Rule rule) {
    return std::ranges::find(campaign.findings, rule,
                             [](const Finding &f) { return f.trial.verdict.rule; });
  };
  for (const RuleInfo &rule : all_rules()) {
    if (const auto finding = finding_for(rule.rule); finding != campaign.findings.end()) {
      const bool known = target.known.contains(rule.rule);
      Explanation explanation = explain_finding(options, target, *finding, !known);
      report.rows.push_back(
          {std::string(rule.id),
           std::string(rule.sentence),
           known ? Standing::known : Standing::fail,
           known
               ? target.known.at(rule.rule)
               : (explanation.kind == "mismatch" ? "" : explanation.kind + ": ") + explanation.seen,
           {explanation}});
    } else if (!rule.by_tests && (reach == Reach::all || rule.needs.has(Capability::threads) ==
                                                             (reach == Reach::threads))) {
      report.rows.push_back(row_without_finding(target, campaign, rule, reach));
    }
  }
  if (const auto finding = finding_for(Rule::none); finding != campaign.findings.end()) {
    report.rows.push_back(
        {"corpus", "", Standing::fail, "", {explain_finding(options, target, *finding, true)}});
  }
  if (!campaign.doubts.empty()) {
    report.rows.push_back({"search",
                           "",
                           Standing::inconclusive,
                           "",
                           {explain_doubt(options, target, campaign.doubts.front())}});
  }
}

} // namespace assoc
