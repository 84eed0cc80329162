#include <memory>

#include "cli/commands/commands.h"
#include "cli/print_report.h"
#include "cli/project_arguments.h"
#include "report/project/check_report.h"

namespace whittle::cli {
namespace {

struct CheckArguments {
  ProjectArguments project;
  std::string against;
  std::optional<std::string> max_increase;
  std::optional<std::string> max_size_increase;
  std::optional<std::string> markdown;
};

Check judge_working_tree(const CheckArguments& arguments) {
  Config config = arguments.project.applied_to(read_project_config());
  for (Benchmark& benchmark : config.benchmarks) {
    if (const auto& limit = arguments.max_increase) benchmark.max_increase = limit_argument(*limit, "--max-increase");
    if (const auto& limit = arguments.max_size_increase) {
      benchmark.max_size_increase = limit_argument(*limit, "--max-size-increase");
    }
  }
  Measurer measurer(std::move(config), show_activity());
  return check_working_tree(measurer, arguments.against, arguments.project.event);
}

int run_check(const CheckArguments& arguments) {
  if (arguments.markdown) check_writable(*arguments.markdown);
  const Check check = judge_working_tree(arguments);
  if (arguments.markdown) write_file_atomically(*arguments.markdown, check_markdown(check));
  print_report(
      arguments.project.json, check.comparison.warnings, [&] { return check_text(check, Terminal::of(stdout)); },
      [&](JsonWriter& json) { write_check_fields(json, check); });
  if (check.verdict() == Verdict::could_not_measure) throw could_not_measure("{}", check.comparison.failures());
  return static_cast<int>(check.verdict() == Verdict::fail ? ExitStatus::check_failed : ExitStatus::ok);
}

}  // namespace

Command check_command() {
  const auto arguments = std::make_shared<CheckArguments>();
  return {
      .name = "check",
      .summary = "Fail if the working tree costs more than its budget over the merge base",
      .examples = {"whittle check --against main", "whittle check --against origin/main --markdown comment.md",
                   "whittle check --against main --event D1mr --max-increase 2%"},
      .options = arguments->project.after({
          {.names = "--against",
           .destination = &arguments->against,
           .help = "The branch that this work will be merged into",
           .value_name = "REV",
           .required = true},
          {"--max-increase", &arguments->max_increase, "The budget, as 0.1% or a count; overrides the file", "LIMIT"},
          {"--max-size-increase", &arguments->max_size_increase, "Likewise for size, as 1% or in bytes", "LIMIT"},
          {"--markdown", &arguments->markdown, "Also write a comment for a pull request", "FILE"},
      }),
      .run = [arguments] { return run_check(*arguments); },
  };
}

}  // namespace whittle::cli
