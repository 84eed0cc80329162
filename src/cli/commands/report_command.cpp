#include <algorithm>
#include <memory>

#include "cli/commands/commands.h"
#include "cli/html_option.h"
#include "cli/source_map_option.h"
#include "formats/any_profile.h"
#include "project/store/recent_runs.h"
#include "report/html/profile_page.h"
#include "report/profile/profile_json.h"
#include "report/profile/profile_text.h"

namespace whittle::cli {
namespace {

struct ReportArguments {
  std::optional<std::string> profile;
  std::string by = "function";
  std::optional<std::string> event;
  std::optional<std::string> function;
  std::vector<std::string> source_map;
  bool inclusive = false;
  int64_t limit = 30;
  bool all = false;
  bool json = false;
  HtmlOption html;
};

RollupOptions rollup_options(const ReportArguments& arguments, const Profile& profile) {
  return {.by = static_cast<GroupBy>(std::ranges::find(group_names, arguments.by) - group_names.begin()),
          .event = arguments.event ? require_event(profile, *arguments.event) : Profile::default_event,
          .order_by_inclusive = arguments.inclusive};
}

/// Why a grouping has nothing to show.
std::optional<std::string> missing_detail(const Profile& profile, GroupBy by) {
  if (by == GroupBy::region && profile.regions.empty()) {
    return "the run had no regions; mark some with whittle.h, or run with --region FUNCTION";
  }
  const bool lacking = by == GroupBy::syscall
                           ? !profile.find_event("Sys"_event)
                           : (by == GroupBy::process || by == GroupBy::thread) && profile.threads.empty();
  if (lacking) return "only whittle's native engine records processes, threads and system calls";
  return std::nullopt;
}

int report_profile(const ReportArguments& arguments) {
  if (arguments.limit < 0) throw bad_input("--limit takes a number from 0 up");
  arguments.html.check();
  const Profile profile =
      load_profile(named_or_last_run(arguments.profile),
                   arguments.html ? ProfileNeeds{.source = true, .addresses = true, .source_map = arguments.source_map}
                                  : ProfileNeeds{.lines = arguments.by == "line"});
  const Rollup rollup = roll_up(profile, rollup_options(arguments, profile));
  if (arguments.inclusive && !rollup.inclusive) {
    throw bad_input("--inclusive needs a profile made with --calls, and --by function or --by symbol");
  }
  std::vector<CallersAndCallees> functions;
  if (arguments.function) functions = callers_and_callees(profile, rollup, *arguments.function);
  std::vector<std::string> warnings = profile.warnings;
  if (auto warning = missing_detail(profile, rollup.by)) warnings.push_back(*warning);
  if (arguments.html) {
    const Index function = functions.empty() ? no_index : functions.front().row.function;
    arguments.html.write(html::profile_page(profile, rollup_options(arguments, profile), function));
  }

  if (arguments.json) {
    print_text(stdout, json_report(warnings, [&](JsonWriter& json) {
                 write_report_fields(json, profile, rollup);
                 if (arguments.function) write_callers_field(json, profile, rollup, functions);
               }));
    return 0;
  }
  const Terminal terminal = Terminal::of(stdout);
  print_text(stdout, totals_text(profile, terminal));
  print_text(stdout, arguments.function
                         ? callers_text(profile, rollup, functions, terminal)
                         : '\n' + rollup_text(profile, rollup, arguments.all ? SIZE_MAX : arguments.limit, terminal));
  flush_standard_output();
  print_warnings(warnings);
  return 0;
}

}  // namespace

Command report_command() {
  const auto arguments = std::make_shared<ReportArguments>();
  return {
      .name = "report",
      .summary = "Show where the instructions went",
      .examples = {"whittle report", "whittle report --by line --limit 10", "whittle report --function parse",
                   "whittle report callgrind.out.1234 --inclusive --json"},
      .options =
          {
              {"PROFILE", &arguments->profile, "Ours, or a Cachegrind or Callgrind file; by default the last run"},
              {"--by",
               &arguments->by,
               "What a row is (default function)",
               "WHAT",
               {group_names.begin(), group_names.end()}},
              {"--event", &arguments->event, "The event to show and sort by (default the first, Ir)", "NAME"},
              {"--inclusive", &arguments->inclusive, "Sort by inclusive cost; needs a call graph"},
              {"--function", &arguments->function, "Show its callers and callees; needs a call graph", "NAME"},
              {"-n,--limit", &arguments->limit, "Rows to show (default 30)", "N"},
              {"--all", &arguments->all, "Show every row"},
              {"--json", &arguments->json, "Print JSON, with every row and event"},
              arguments->html.option(),
              source_map_option(arguments->source_map),
          },
      .run = [arguments] { return report_profile(*arguments); },
  };
}

}  // namespace whittle::cli
