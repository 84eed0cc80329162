#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <memory>
#include <set>

#include "analysis/growth/case_families.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/cost_view_options.h"
#include "cli/html_option.h"
#include "cli/print_report.h"
#include "cli/run_arguments.h"
#include "formats/any_profile.h"
#include "measure/cachegrind_engine.h"
#include "output/progress.h"
#include "project/growth/growth_study.h"
#include "project/growth/sized_runs.h"
#include "project/store/recent_runs.h"
#include "report/growth/growth_report.h"
#include "report/html/growth_page.h"

namespace whittle::cli {
namespace {

constexpr std::string_view example = "whittle growth --sizes 1000,2000,4000,8000 -- ./app {n}";

struct GrowthArguments {
  std::optional<std::string> profile;
  std::optional<std::string> sizes;
  RunArguments run;
  SizedCommand sized;
  GrowthQuestion question;
  std::string by;
  int64_t limit = 10;
  bool all = false;
  HtmlOption html;
};

bool has_size_mark(const std::optional<std::string>& text) {
  return text && text->find(size_mark) != std::string::npos;
}

std::vector<Count> parse_sizes(const std::string& list) {
  std::set<Count> sizes;
  for (const std::string& word :
       std::vector<std::string>(absl::StrSplit(list, absl::ByAnyChar(", \n"), absl::SkipEmpty()))) {
    const std::optional<Count> size = parse_size(word);
    // In "1,024,2,048", the commas were meant to group digits.
    if (!size || word.starts_with('0')) {
      throw bad_input("'{}' is no size; --sizes takes whole numbers from 1 up, as in 1000,2000,4000 or 1k,1e4,1M",
                      word);
    }
    sizes.insert(*size);
  }
  if (sizes.size() < 2) throw bad_input("--sizes needs two different sizes or more, and does best with four or five");
  return {sizes.begin(), sizes.end()};
}

/// The options of the runs, with those that the view cannot do without.
RunOptions run_options(const GrowthArguments& arguments) {
  RunOptions options = arguments.run.laid_over({});
  const CostView& view = arguments.question.view;
  if (view.blame) run_option("--calls").turn_on(options);
  if (view.scripts) run_option("--script-functions").turn_on(options);
  const std::string_view needed = option_for_event(view.event.value_or(""));
  if (!needed.empty()) run_option(needed).turn_on(options);
  if (resolve_engine(options.engine) == Engine::cachegrind) refuse_what_cachegrind_does_in_part(options);
  return options;
}

/// As the user would type it. Quotes around every "{n}" would only be noise.
std::string series_name(const SizedCommand& command) {
  std::vector<std::string> words;
  for (const std::string& word : command.options.command) {
    const std::string plain = with_size(word, 1);
    words.push_back(shell_quoted({plain}) == plain ? word : shell_quoted({word}));
  }
  if (command.input) words.push_back("< " + *command.input);
  return absl::StrJoin(words, " ");
}

void check_sizes_reach(const SizedCommand& command, const GrowthQuestion& question, std::span<const Count> sizes) {
  if (!command.has_size_mark() && !has_size_mark(question.chosen_case)) {
    throw bad_input(
        "nothing has {} in it, so every size would run the same; put it in the command, --env, --stdin or --setup, as "
        "in `{}`",
        size_mark, example);
  }
  if (!command.output) return;
  if (!has_size_mark(command.output))
    throw bad_input("-o saves a profile for each size; put {0} in its name, as in -o run-{0}.whittle", size_mark);
  for (const Count size : sizes) check_writable(with_size(*command.output, size));
}

Growth growth_of_command(const GrowthArguments& arguments) {
  if (arguments.profile) throw bad_input("'{}' stands before `--`; put the whole command after it", *arguments.profile);
  SizedCommand command = arguments.sized;
  command.options = run_options(arguments);
  const std::vector<Count> sizes = arguments.sizes ? parse_sizes(*arguments.sizes) : std::vector<Count>();
  if (arguments.sizes) {
    check_sizes_reach(command, arguments.question, sizes);
  } else if (command.has_size_mark()) {
    throw bad_input("{} needs --sizes, as in `{}`", size_mark, example);
  } else if (command.output) {
    check_writable(*command.output);
  }

  ProgressLine progress;
  std::string label;
  if (progress && !arguments.run.quiet && !command.shows_output) {
    command.options.on_progress = [&](Count instructions) {
      progress.show(fmt::format("whittle: {}{} instructions", label, with_commas(instructions)));
    };
  }
  SizedRuns runs(command);
  const auto run_size = [&](Count size) {
    label = fmt::format("n = {}, ", with_commas(size));
    return runs.run(size);
  };
  const std::function run_only = [&](const std::string& name) {
    label = printable(name) + ", ";
    return runs.run(std::nullopt, name);
  };
  const bool is_suite = command.options.settings.harness != protocol::Harness::none;
  Growth growth = arguments.sizes
                      ? growth_over_sizes(series_name(command), sizes, arguments.question, run_size)
                      : growth_over_cases(runs.run(std::nullopt), arguments.question, is_suite ? run_only : nullptr);
  if (const auto warning = runs.unread_input_warning()) growth.warnings.push_back(*warning);
  return growth;
}

void refuse_options_of_runs(const GrowthArguments& arguments) {
  const auto refuse = [](bool is_given, std::string_view flag) {
    if (is_given) throw bad_input("{} needs a command to run; put it after `--`, as in `{}`", flag, example);
  };
  for (const TypedRunOption& typed : arguments.run.run_options) refuse(typed.was_typed(), typed.row().flag);
  refuse(arguments.sized.setup.has_value(), "--setup");
  refuse(arguments.sized.input.has_value(), "--stdin");
  refuse(arguments.sized.output.has_value(), "-o");
  refuse(arguments.sizes && !has_size_mark(arguments.profile), "--sizes");
}

Growth growth_of_profiles(const GrowthArguments& arguments) {
  refuse_options_of_runs(arguments);
  const auto load = [&](const Path& path) {
    Profile profile = load_profile(path, {.source = true});
    if (profile.exit_status != 0 && !arguments.sized.ignores_failure) {
      profile.warnings.push_back(
          fmt::format("the program ended with status {}, so it may not have done all its work", profile.exit_status));
    }
    return profile;
  };
  if (!arguments.sizes)
    return growth_over_cases(load(named_or_last_run(arguments.profile)), arguments.question, nullptr);
  const std::string pattern = arguments.profile.value_or("");
  return growth_over_sizes(pattern, parse_sizes(*arguments.sizes), arguments.question,
                           [&](Count size) { return load(with_size(pattern, size)); });
}

int report_growth(GrowthArguments& arguments) {
  if (arguments.limit < 0) throw bad_input("--limit takes a number from 0 up");
  CostView& view = arguments.question.view;
  view.scripts = arguments.by == "script";
  arguments.html.check();
  Growth growth = arguments.run.command.empty() ? growth_of_profiles(arguments) : growth_of_command(arguments);
  if (!growth.failure.empty())
    growth.warnings.push_back("the larger sizes are left out, after a failure " +
                              growth.failure.substr(0, growth.failure.find(':')));
  // A script's function has all its cost at its first line.
  for (GrowthSeries& series : growth.series) {
    if (!view.scripts) break;
    series.lines.clear();
    for (GrowthSeries& other : series.other_events) other.lines.clear();
  }
  if (arguments.html) arguments.html.write(html::growth_page(growth));
  const GrowthTextOptions options{.limit = static_cast<size_t>(arguments.limit),
                                  .all = arguments.all,
                                  .lines = arguments.by.empty() || arguments.by == "line",
                                  .functions = arguments.by != "line",
                                  .suggests_blame = !view.blame && !view.scripts};
  print_report(
      arguments.run.json, growth.warnings, [&] { return growth_text(growth, options, Terminal::of(stdout)); },
      [&](JsonWriter& json) { write_growth_fields(json, growth); });
  if (!growth.failure.empty()) throw could_not_measure("{}", growth.failure);
  return 0;
}

std::vector<Option> describe(GrowthArguments& arguments) {
  CostView& view = arguments.question.view;
  std::vector<Option> options{
      {"PROFILE", &arguments.profile,
       "One with cases, by default the last run; or with --sizes, a name with {n} in it"},
      {"--sizes", &arguments.sizes, "Run at these sizes, each in place of {n}; four or five are best", "N,N,..."},
      {"--setup", &arguments.sized.setup, "A shell command to run first at each size, uncounted; may have {n}", "CMD"},
      {"--stdin", &arguments.sized.input, "The program's standard input; may have {n}", "FILE"},
      {"--show-output", &arguments.sized.shows_output, "Show the program's standard output, on standard error"},
      {"--ignore-failure", &arguments.sized.ignores_failure, "Accept a run that ends with a status other than 0"},
      {"-o,--output", &arguments.sized.output, "Also save each profile; with --sizes, the name needs {n}", "FILE"},
      {"--case", &arguments.question.chosen_case, "Only these cases (* and ? match); with --sizes, only this one",
       "NAME"},
      {"--by",
       &arguments.by,
       "Show only these rows; script charges all cost to the functions of scripts",
       "WHAT",
       {"line", "function", "script"}},
      {"--event", &view.event, "The event to fit (default Ir); implies the option that counts it", "NAME"},
      own_code_option(view.own_code),
      {"--blame", &view.blame, "Charge all library code to your line that led there; implies --calls"},
      {"-n,--limit", &arguments.limit, "Rows to show in each table (default 10)", "N"},
      {"--all", &arguments.all, "Show every row, however it grows"},
      {"--json", &arguments.run.json, "Print JSON, with every row"},
      arguments.html.option(),
      {"-q,--quiet", &arguments.run.quiet, "Show no progress"},
  };
  for (TypedRunOption& typed : arguments.run.run_options) options.push_back(typed.describe());
  return options;
}

}  // namespace

Command growth_command() {
  const auto arguments = std::make_shared<GrowthArguments>();
  return {
      .name = "growth",
      .summary = "Find the lines that grow faster than the input",
      .examples = {std::string(example),
                   "whittle growth --sizes 1k,2k,4k,8k --blame --html growth.html -- ./app --items={n}",
                   "whittle growth --sizes 1k,4k,16k,64k --setup 'seq {n} > in.txt' -- sort in.txt",
                   "whittle growth --harness auto -- ./bench"},
      .options = describe(*arguments),
      .trailing_command = &arguments->run.command,
      .run = [arguments] { return report_growth(*arguments); },
  };
}

}  // namespace whittle::cli
