#include "rule_report.hpp"

#include "edit.hpp"
#include "explain.hpp"
#include "families.hpp"
#include "instructions.hpp"
#include "parse.hpp"
#include "print.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assoc::kit {
namespace {

using Status = Witness::Status;

/// Where schedules cannot be controlled, fewer runs with overlap than this are not evidence.
constexpr std::uint64_t least_overlaps = 100;

/// Takes the worse of two verdicts, or both notes if they agree.
void worsen(Row &row, RowStatus status, const std::string &note) {
  const auto rank = [](RowStatus each) {
    constexpr std::array order{RowStatus::known, RowStatus::unexpected_pass, RowStatus::fail};
    return order.end() == std::ranges::find(order, each)
               ? -1
               : std::ranges::find(order, each) - order.begin();
  };
  if (rank(status) >= rank(row.status)) {
    row.note = (status == row.status && !row.note.empty() ? row.note + "; " : "") + note;
    row.status = status;
  }
}

void add_known(const PortSetup &setup, const Finding &finding, Row &row) {
  worsen(row, RowStatus::known, finding.reason);
  for (const Witness &witness : finding.witnesses) {
    const std::string place =
        fmt::format("{}:{}", setup.options.known_failures, witness.first_line);
    if (witness.status == Status::passes) {
      worsen(row, RowStatus::unexpected_pass,
             fmt::format("the failure at {} has been fixed", place));
    } else if (witness.status == Status::differs) {
      worsen(row, RowStatus::fail, fmt::format("the trace at {} now fails in another way", place));
    }
  }
}

void judge_by_passes(const Campaign &campaign, const RuleInfo &rule, Row &row) {
  const Tally &tally = campaign.tally;
  const std::uint64_t passes = tally.by_rule[static_cast<std::size_t>(rule.rule)];
  const auto other = std::ranges::find_if(campaign.findings, [&](const Finding &finding) {
    // A race's trigger takes out most of what would test the thread rules that it involves.
    return std::ranges::any_of(finding.witnesses, [&](const Witness &witness) {
      return witness.rule == rule.rule ||
             (rule.needs.has(Capability::threads) && witness.steps.has(rule.rule));
    });
  });
  if (other != campaign.findings.end()) {
    row.note = fmt::format("part of the finding under {}", info(other->rule()).id);
  } else if (rule.needs.has(Capability::threads) && tally.schedules > 0 && !campaign.has_ended() &&
             tally.overlapping < (can_stop_at_instructions() ? 1 : least_overlaps)) {
    row.status = RowStatus::inconclusive;
    row.note = fmt::format("calls overlapped in only {} runs", tally.overlapping);
  } else if (passes > 0) {
    row.status = RowStatus::pass;
    row.note = fmt::format("{} {}", passes, passes == 1 ? "trace" : "traces");
  } else {
    row.note = tally.steered == 0 ? "no trace reached it" : "no trace reached it past the failures";
  }
}

Row row_for_rule(const PortSetup &setup, const Campaign &campaign, const FindingLog &log,
                 const RuleInfo &rule) {
  Row row{std::string(rule.id), std::string(rule.sentence), RowStatus::not_checked,
          rule.by_tests ? "no trace can show it" : setup.why_left_out(rule.rule)};
  if (!row.note.empty()) {
    return row;
  }
  if (const auto waived = setup.known.waived.find(rule.rule); waived != setup.known.waived.end()) {
    worsen(row, RowStatus::known,
           "the whole rule is waived" + (waived->second.empty() ? "" : ": " + waived->second));
  }
  for (const Finding &finding : campaign.findings) {
    if (finding.rule() == rule.rule && finding.is_known()) {
      add_known(setup, finding, row);
    } else if (finding.rule() == rule.rule) {
      worsen(row, RowStatus::fail,
             row.explanations.emplace_back(log.explanation_of(finding)).summary);
    }
  }
  if (row.status == RowStatus::not_checked) {
    judge_by_passes(campaign, rule, row);
  }
  return row;
}

Row inconclusive_row(Trial trial, const std::string &origin) {
  name_by_role(trial.trace);
  number_lines(trial.trace);
  Explanation e = explain(trial);
  e.file = "search";
  e.line = 0;
  e.origin = origin;
  if (breaks_a_rule(trial)) {
    e.kind = "inconclusive";
    e.rule = "";
    e.summary = e.sentence = "the port was silent for too long, but not when this was run again";
  }
  return {"search", "", RowStatus::inconclusive, e.summary, {e}};
}

void add_notes(const PortSetup &setup, const Campaign &campaign, Report &report) {
  const Tally &tally = campaign.tally;
  if (tally.steered > 0 && (!campaign.findings.empty() || !setup.known.waived.empty())) {
    report.notes.push_back(
        fmt::format("{} traces ({:.0f}%) ran with a part left unchecked, to keep clear of what is "
                    "known or waived",
                    tally.steered,
                    100.0 * double(tally.steered) / double(std::max(tally.steered, tally.traces))));
  }
  if (tally.too_slow > 0) {
    report.notes.push_back(
        fmt::format("{} of the largest traces took the port too long, and so were not checked",
                    tally.too_slow));
  }
  if (tally.slowdown > 0) {
    std::string loop =
        trace_text(parse_trace("", leak_traces(setup.scope.capabilities).at(tally.slowest_churn)));
    std::ranges::replace(loop, '\n', ' ');
    report.notes.push_back(fmt::format(
        "this loop's rounds grew about {} times slower as it went on: {}", tally.slowdown, loop));
  }
  if (std::ranges::count(report.rows, RowStatus::unexpected_pass, &Row::status) > 0) {
    report.notes.emplace_back(
        "to take out what has been fixed, give the same file to --write-known-failures");
  }
}

} // namespace

void report_rules(const PortSetup &setup, const Campaign &campaign, const FindingLog &log,
                  Reach reach, Report &report) {
  for (const RuleInfo &rule : all_rules()) {
    Row row = row_for_rule(setup, campaign, log, rule);
    if (reach == Reach::all || row.status == RowStatus::fail ||
        (!rule.by_tests && rule.needs.has(Capability::threads) == (reach == Reach::threads))) {
      report.rows.push_back(std::move(row));
    }
  }
  if (!campaign.inconclusive.empty()) {
    report.rows.push_back(
        inconclusive_row(campaign.inconclusive[0].first, campaign.inconclusive[0].second));
  } else if (campaign.has_ended() && !setup.options.fail_fast) {
    report.cut_short("there were too many failures to follow up");
  }
  add_notes(setup, campaign, report);
}

Effort effort_in(const Tally &tally) {
  return {tally.traces,       tally.steered,   tally.too_slow,
          tally.racing_calls, tally.schedules, tally.overlapping};
}

} // namespace assoc::kit
