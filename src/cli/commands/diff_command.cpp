#include <algorithm>
#include <future>
#include <memory>

#include "analysis/diff/diff.h"
#include "analysis/rollup/blame.h"
#include "analysis/rollup/own_code.h"
#include "cli/case_option.h"
#include "cli/commands/commands.h"
#include "cli/cost_view_options.h"
#include "cli/diff_revisions.h"
#include "cli/html_option.h"
#include "cli/print_report.h"
#include "cli/source_map_option.h"
#include "formats/any_profile.h"
#include "project/store/recent_runs.h"
#include "report/diff/diff_report.h"
#include "report/html/diff_page.h"
#include "report/profile/quickfix.h"
#include "report/project/comparison_report.h"

namespace whittle::cli {
namespace {

struct DiffArguments {
  std::optional<std::string> old_name;
  std::optional<std::string> new_name;
  ProjectArguments project;
  CaseOption chosen_case;
  std::string by = "function";
  int64_t limit = default_diff_rows;
  bool all = false;
  bool own_code = false;
  bool blame = false;
  bool inclusive = false;
  bool quickfix = false;
  std::vector<std::string> source_map;
  HtmlOption html;

  [[nodiscard]] bool by_script() const { return by == "script"; }
  [[nodiscard]] size_t most_rows() const { return all ? 0 : limit; }
};

/// The command of the benchmark that was asked for; empty where none was.
std::vector<std::string> benchmark_command(const DiffArguments& arguments) {
  if (arguments.project.engine.was_typed()) {
    throw bad_input("--engine is for revisions; these runs are measured already");
  }
  const std::vector<std::string>& names = arguments.project.benchmarks;
  if (names.empty()) return {};
  if (arguments.old_name || names.size() > 1) {
    throw bad_input("--benchmark goes with revisions, or once and alone for that benchmark's last two runs");
  }
  return arguments.project.applied_to(read_project_config()).benchmarks.front().run.command;
}

/// With no names, the last two runs of the same command; with one, that profile and the last run.
std::pair<Profile, Profile> load_both(const DiffArguments& arguments) {
  std::pair names(arguments.old_name, arguments.new_name);
  const std::vector<std::string> command = benchmark_command(arguments);
  if (!names.first) names = RecentRuns().last_two(command);
  const ProfileNeeds needs{.source = true, .source_map = arguments.source_map};
  auto after = std::async(std::launch::async, [&] { return load_profile(named_or_last_run(names.second), needs); });
  Profile before = load_profile(named_or_last_run(names.first), needs);
  return {arguments.chosen_case.applied_to(std::move(before)), arguments.chosen_case.applied_to(after.get())};
}

std::string profiles_page(const Profile& before, const Profile& after, const ProfileDiff& diff,
                          const DiffArguments& arguments) {
  html::DiffPage page(arguments.old_name.value_or("the run before"), arguments.new_name.value_or("the last run"));
  page.add("", before, after, diff);
  return page.render(diff.warnings);
}

std::string revisions_page(const RevisionComparison& comparison) {
  html::DiffPage page(comparison.before.label, comparison.after.label);
  std::vector<std::string> warnings;
  for (const BenchmarkComparison& benchmark : comparison.benchmarks) {
    if (benchmark.failure.empty()) {
      page.add(benchmark.name, benchmark.old_profile, benchmark.new_profile, benchmark.diff);
    } else {
      warnings.push_back(fmt::format("{} was not measured: {}", benchmark.name, benchmark.failure));
    }
  }
  warnings.insert(warnings.end(), comparison.warnings.begin(), comparison.warnings.end());
  return page.render(warnings);
}

ProfileDiff diff_in_view(Profile& before, Profile& after, const DiffArguments& arguments) {
  for (Profile* profile : {&before, &after})
    apply_view(*profile, {arguments.project.event, arguments.own_code, arguments.blame, arguments.by_script()});
  return diff_profiles(before, after, arguments.project.event,
                       arguments.inclusive ? CostKind::inclusive : CostKind::self);
}

std::string own_code_hint(const ProfileDiff& diff, const DiffArguments& arguments) {
  if (arguments.blame || arguments.inclusive) return "";
  const auto changed = diff.changed_functions();
  const auto is_inlined_library = [](const FunctionChange& row) { return row.inlined && is_library_source(row.file); };
  const bool helps = std::ranges::any_of(changed.first(std::min<size_t>(changed.size(), 3)), is_inlined_library);
  return helps && !arguments.own_code ? "\n--own-code charges inlined library code to the line that called it.\n" : "";
}

std::string quickfix_text(const Profile& before, const Profile& after, const ProfileDiff& diff,
                          const DiffArguments& arguments) {
  return diff_quickfix(before, after, diff, arguments.most_rows() == 0 ? SIZE_MAX : arguments.most_rows());
}

void print_diff(const Profile& before, const Profile& after, const ProfileDiff& diff, const DiffArguments& arguments) {
  print_report(
      arguments.project.json, diff.warnings,
      [&] {
        if (arguments.quickfix) return quickfix_text(before, after, diff, arguments);
        return diff_text(diff, Terminal::of(stdout), arguments.most_rows()) + own_code_hint(diff, arguments);
      },
      [&](JsonWriter& json) { write_diff_fields(json, diff); });
}

void print_comparison(const RevisionComparison& comparison, const DiffArguments& arguments) {
  print_report(
      arguments.project.json, comparison.warnings,
      [&] {
        if (!arguments.quickfix) return comparison_text(comparison, Terminal::of(stdout), arguments.most_rows());
        std::string text;
        for (const BenchmarkComparison& benchmark : comparison.benchmarks) {
          text += quickfix_text(benchmark.old_profile, benchmark.new_profile, benchmark.diff, arguments);
        }
        return text;
      },
      [&](JsonWriter& json) { write_comparison_fields(json, comparison); });
  if (const std::string failures = comparison.failures(); !failures.empty()) throw could_not_measure("{}", failures);
}

/// Drops the benchmarks that lack the case, unless all do, which is then an error.
void keep_case(RevisionComparison& comparison, const std::string& name) {
  const auto lacks_it = [&](const BenchmarkComparison& benchmark) {
    return benchmark.failure.empty() && find_case(benchmark.new_profile, name) == nullptr;
  };
  if (!std::ranges::all_of(comparison.benchmarks, lacks_it)) std::erase_if(comparison.benchmarks, lacks_it);
  for (BenchmarkComparison& benchmark : comparison.benchmarks) {
    if (benchmark.failure.empty()) benchmark.narrow_to_case(name);
  }
}

int run_diff(const DiffArguments& arguments) {
  if (arguments.limit < 0) throw bad_input("--limit is negative; give a number of rows, or 0 for all");
  if (arguments.blame && arguments.inclusive)
    throw bad_input("--blame and --inclusive are two views of a line; choose one");
  if (arguments.quickfix && arguments.project.json) throw bad_input("--quickfix does not go with --json; choose one");
  if (arguments.inclusive && arguments.html) throw bad_input("a page of changes has no inclusive view; try --blame");
  arguments.chosen_case.refuse_beside(arguments.blame || arguments.inclusive, "the call graph");
  arguments.chosen_case.refuse_beside(arguments.project.event == peak_name, "the peak");
  arguments.chosen_case.refuse_beside_scripts(arguments.by_script());
  arguments.html.check();
  if (names_revisions(arguments.old_name, arguments.new_name)) {
    if (!arguments.source_map.empty()) throw bad_input("--source-map is for profiles; set source_map in whittle.toml");
    const bool needs_calls = arguments.blame || arguments.inclusive || arguments.by_script();
    RevisionComparison comparison = compare_named_revisions(*arguments.old_name, arguments.new_name, arguments.project,
                                                            needs_calls, arguments.by_script());
    if (arguments.chosen_case.name) keep_case(comparison, *arguments.chosen_case.name);
    for (BenchmarkComparison& benchmark : comparison.benchmarks) {
      if (!(arguments.own_code || needs_calls) || !benchmark.failure.empty()) continue;
      benchmark.diff = diff_in_view(benchmark.old_profile, benchmark.new_profile, arguments);
    }
    if (arguments.html) arguments.html.write(revisions_page(comparison));
    print_comparison(comparison, arguments);
    return 0;
  }
  auto [before, after] = load_both(arguments);
  const ProfileDiff diff = diff_in_view(before, after, arguments);
  if (arguments.html) arguments.html.write(profiles_page(before, after, diff, arguments));
  print_diff(before, after, diff, arguments);
  return 0;
}

}  // namespace

Command diff_command() {
  const auto arguments = std::make_shared<DiffArguments>();
  return {
      .name = "diff",
      .summary = "Name the functions and lines whose cost changed between two runs or revisions",
      .examples = {"whittle diff", "whittle diff before.whittle after.whittle", "whittle diff main",
                   "whittle diff v1.0 HEAD --event D1mr"},
      .options = arguments->project.after({
          {"OLD", &arguments->old_name, "A profile or revision; by default the last run but one of the same command"},
          {"NEW", &arguments->new_name, "Likewise; by default the last run, or after a revision the working tree"},
          {"-n,--limit", &arguments->limit, "Rows in each table (default 7)", "N"},
          {"--all", &arguments->all, "Show every row"},
          by_script_option(arguments->by),
          arguments->chosen_case.option(),
          own_code_option(arguments->own_code),
          blame_option(arguments->blame),
          {"--inclusive", &arguments->inclusive, "Compare functions and lines with all that they call; needs --calls"},
          quickfix_option(arguments->quickfix),
          arguments->html.option(),
          source_map_option(arguments->source_map),
      }),
      .run = [arguments] { return run_diff(*arguments); },
  };
}

}  // namespace whittle::cli
