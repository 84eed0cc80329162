#include <algorithm>

#include "analysis/diff/per_iteration.h"
#include "report/diff/diff_report.h"
#include "report/project/check_report.h"
#include "report/project/comparison_report.h"

namespace whittle {
namespace {

void write_budgets(JsonWriter& json, const JudgedPart& part) {
  json.key("budgets").objects(part.judgements, [&](const Judgement& judgement) {
    json.field("what", judgement.label());
    if (judgement.whole) json.field("outside_cases", true);
    // These are the exact counts that were judged.
    if (judgement.iterations != 1) json.field("iterations", judgement.iterations);
    write_change(json, judgement.change);
    json.field("allowed", judgement.budget());
    json.field("verdict", verdict_name(judgement.verdict));
    if (judgement.verdict == Verdict::accepted) json.field("accepted_by", judgement.accepted_by);
    if (judgement.noise.amount != 0) json.key("noise").object([&] { write_noise(json, judgement.noise); });
    if (judgement.by_seed.empty()) return;
    json.key("by_seed").objects(judgement.by_seed, [&](const Change& change) { write_change(json, change); });
  });
}

void write_lone_count(JsonWriter& json, const JudgedPart& part) {
  json.field("old", part.verdict == Verdict::removed ? part.lone_count : std::nullopt);
  json.field("new", part.verdict == Verdict::added ? part.lone_count : std::nullopt);
}

void write_case(JsonWriter& json, const JudgedPart& part) {
  json.field("name", part.part.case_name);
  json.field("verdict", verdict_name(part.verdict));
  if (part.judgements.empty()) {
    write_lone_count(json, part);
  } else {
    write_change(json, per_iteration(part.judgements.front().change, part.part.iterations));
  }
  write_budgets(json, part);
}

void write_cause(JsonWriter& json, const Cause& cause) {
  const auto if_known = [](const std::string& text) { return text.empty() ? std::nullopt : std::optional(text); };
  json.field("what", cause.what);
  json.field("file", if_known(cause.line.file));
  json.field("line", cause.line.new_line == 0 ? std::nullopt : std::optional(cause.line.new_line));
  json.field("function", if_known(cause.line.function));
  json.field("text", if_known(cause.line.text));
  json.key("benchmarks").array([&] {
    for (const Cause::Hit& hit : cause.hits) json.value(hit.name);
  });
}

}  // namespace

void write_check_fields(JsonWriter& json, const Check& check) {
  json.field("verdict", verdict_name(check.verdict()));
  json.key("causes").objects(check.causes, [&](const Cause& cause) { write_cause(json, cause); });
  if (check.not_run) {
    json.key("not_run").objects(*check.not_run, [&](const LineNotRun& line) {
      json.field("file", line.file);
      json.field("line", line.line);
    });
  }
  const auto write_verdict = [&](size_t index) {
    const BenchmarkVerdict& verdict = check.verdicts[index];
    const JudgedPart& own = verdict.parts.front();
    json.field("verdict", verdict_name(verdict.verdict()));
    if (own.verdict < Verdict::pass) write_lone_count(json, own);
    write_budgets(json, own);
    json.key("cases").objects(verdict.cases(), [&](const JudgedPart& part) { write_case(json, part); });
    if (verdict.blame) json.key("blame").object([&] { write_diff_fields(json, *verdict.blame); });
  };
  const auto removed = std::ranges::count(check.verdicts, Verdict::removed, &BenchmarkVerdict::verdict);
  write_comparison_fields(json, check.comparison, write_verdict, removed);
}

}  // namespace whittle
