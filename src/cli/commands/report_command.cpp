#include <algorithm>
#include <memory>

#include "analysis/rollup/blame.h"
#include "analysis/rollup/derived_events.h"
#include "cli/case_option.h"
#include "cli/commands/commands.h"
#include "cli/cost_view_options.h"
#include "cli/html_option.h"
#include "cli/print_report.h"
#include "cli/source_map_option.h"
#include "formats/any_profile.h"
#include "project/store/recent_runs.h"
#include "report/html/profile_page.h"
#include "report/profile/branch_report.h"
#include "report/profile/heap_report.h"
#include "report/profile/profile_json.h"
#include "report/profile/profile_text.h"
#include "report/profile/quickfix.h"

namespace whittle::cli {
namespace {

struct ReportArguments {
  std::optional<std::string> profile;
  std::string by = "function";
  CostView view;
  CaseOption chosen_case;
  std::optional<std::string> function;
  std::vector<std::string> source_map;
  bool inclusive = false;
  int64_t limit = 30;
  bool all = false;
  bool json = false;
  bool quickfix = false;
  HtmlOption html;

  [[nodiscard]] size_t most_rows() const { return all ? SIZE_MAX : limit; }
};

/// These have tables of their own, as their rows do not divide the cost.
constexpr std::array<std::string_view, 3> other_tables{"branch", "allocation", "copy"};

std::vector<std::string> choices_of_rows() {
  std::vector<std::string> names(group_names.begin(), group_names.end());
  names.emplace_back("script");
  names.insert(names.end(), other_tables.begin(), other_tables.end());
  return names;
}

size_t sorting_event(const ReportArguments& arguments, const Profile& profile) {
  return arguments.view.event ? require_event(profile, *arguments.view.event) : Profile::default_event;
}

RollupOptions rollup_options(const ReportArguments& arguments, const Profile& profile) {
  return {.by = static_cast<GroupBy>(std::ranges::find(group_names, arguments.by) - group_names.begin()),
          .event = sorting_event(arguments, profile),
          .order_by_inclusive = arguments.inclusive,
          .own_code_first = arguments.inclusive && arguments.view.own_code};
}

/// Why a grouping has nothing to show.
std::optional<std::string> missing_detail(const Profile& profile, GroupBy by) {
  if (by == GroupBy::test_case && profile.cases.empty() && !profile.regions.empty()) {
    return "the profile is older than cases; run it again, or try --by region";
  }
  if ((by == GroupBy::region || by == GroupBy::test_case) && profile.regions.empty()) {
    return "the run had no regions; mark some with whittle.h, or run with --region FUNCTION";
  }
  const bool lacking = by == GroupBy::syscall
                           ? !profile.find_event("Sys"_event)
                           : (by == GroupBy::process || by == GroupBy::thread) && profile.threads.empty();
  if (lacking) return "only whittle's native engine records processes, threads and system calls";
  return std::nullopt;
}

/// `table` has the members of a `BranchReport`.
void print_other_table(const ReportArguments& arguments, const Profile& profile, const auto& table) {
  if (arguments.inclusive || arguments.function) {
    throw bad_input("--inclusive and --function do not go with --by {}; leave them out", arguments.by);
  }
  if (arguments.html) arguments.html.write(html::profile_page(profile, {.view = arguments.by}));
  const Terminal terminal = Terminal::of(stdout);
  print_report(
      arguments.json, profile.warnings,
      [&] {
        return arguments.quickfix ? table.quickfix(arguments.most_rows())
                                  : totals_text(profile, terminal) + '\n' + table.text(arguments.most_rows(), terminal);
      },
      [&](JsonWriter& json) {
        write_run_fields(json, profile);
        json.field("by", arguments.by);
        table.write_rows(json.key("rows"));
      });
}

void report_branches(const ReportArguments& arguments, Profile& profile) {
  std::optional<Frequencies> frequencies = frequencies_of(profile);
  if (!frequencies) throw bad_input("the profile has no branches; run again with this version's native engine");
  const bool only_own = arguments.view.own_code || arguments.view.blame;
  if (arguments.view.event == estimate_name) add_derived_event(profile, estimate_name);
  const size_t event = sorting_event(arguments, profile);
  print_other_table(arguments, profile, BranchReport(profile, std::move(frequencies->branches), only_own, event));
}

void report_heap(const ReportArguments& arguments, const Profile& profile) {
  const std::string event = arguments.view.event.value_or(std::string(name_of("Allocs"_event)));
  if (option_for_event(event) != "--heap")
    throw bad_input("--by {} sorts by Allocs, Bytes or Peak, not by {}", arguments.by, event);
  const auto what = arguments.by == "copy" ? HeapReport::Of::copies : HeapReport::Of::allocations;
  print_other_table(arguments, profile, HeapReport(profile, what, event));
}

void check_peak_is_known(const ReportArguments& arguments) {
  if (arguments.inclusive || arguments.function) {
    throw bad_input("the peak is not known by call path; try --by allocation or --by line");
  }
  constexpr std::array<std::string_view, 4> not_code{"process", "thread", "region", "case"};
  if (std::ranges::count(not_code, arguments.by) != 0) {
    throw bad_input("the peak is not known by {}; try --by allocation or --by line", arguments.by);
  }
}

void report_costs(const ReportArguments& arguments, Profile& profile) {
  if (arguments.view.event == peak_name) check_peak_is_known(arguments);
  const bool has_lines = arguments.by == "function" || arguments.by == "symbol" || arguments.by == "line";
  if (arguments.quickfix && !has_lines) throw bad_input("--quickfix needs rows that have lines; try --by line");
  const std::optional<Frequencies> frequencies =
      has_lines && !arguments.view.scripts ? frequencies_of(profile) : std::nullopt;
  const std::optional<Profile> measured =
      arguments.html && arguments.view.moves_cost() && !arguments.view.scripts ? std::optional(profile) : std::nullopt;
  apply_view(profile, arguments.view);
  const RollupOptions options = rollup_options(arguments, profile);
  Rollup rollup = roll_up(profile, options);
  if (frequencies) add_frequencies(rollup, profile, *frequencies);
  if (arguments.inclusive && !rollup.inclusive) {
    if (arguments.view.blame && has_lines)
      throw bad_input("--blame and --inclusive are two views of a line; choose one");
    if (arguments.by == "line") throw bad_input("--by line --inclusive needs call sites; run again with --calls");
    throw bad_input("--inclusive needs a profile made with --calls, and --by function or --by symbol");
  }
  std::vector<CallersAndCallees> functions;
  if (arguments.function) functions = callers_and_callees(profile, rollup, *arguments.function);
  std::vector<std::string> warnings = profile.warnings;
  if (auto warning = missing_detail(profile, rollup.by)) warnings.push_back(*warning);
  if (arguments.html) {
    arguments.html.write(
        html::profile_page(profile, {.view = arguments.by,
                                     .event = options.event,
                                     .is_inclusive = arguments.inclusive,
                                     .function = functions.empty() ? no_index : functions.front().row.function,
                                     .measured = measured ? &*measured : nullptr}));
  }
  const Terminal terminal = Terminal::of(stdout);
  print_report(
      arguments.json, warnings,
      [&] {
        if (arguments.quickfix) return rollup_quickfix(profile, rollup, arguments.most_rows());
        return totals_text(profile, terminal) +
               (arguments.function ? callers_text(profile, rollup, functions, terminal)
                                   : '\n' + rollup_text(profile, rollup, arguments.most_rows(), terminal));
      },
      [&](JsonWriter& json) {
        write_report_fields(json, profile, rollup, arguments.view.scripts ? "script" : arguments.by);
        if (arguments.function) write_callers_field(json, profile, rollup, functions);
      });
}

void check_case_has_it(const ReportArguments& arguments) {
  const CaseOption& chosen = arguments.chosen_case;
  chosen.refuse_beside(arguments.inclusive || arguments.function || arguments.view.blame, "the call graph");
  chosen.refuse_beside(arguments.view.event == peak_name, "the peak");
  constexpr std::array<std::string_view, 6> of_code{"function", "symbol", "file", "line", "object", "branch"};
  chosen.refuse_beside(std::ranges::count(of_code, arguments.by) == 0, "cost by " + arguments.by);
}

int report_profile(ReportArguments arguments) {
  arguments.view.scripts = arguments.by == "script";
  if (arguments.view.scripts) arguments.by = "function";
  arguments.chosen_case.refuse_beside_scripts(arguments.view.scripts);
  if (arguments.limit < 0) throw bad_input("--limit takes a number from 0 up");
  if (arguments.quickfix && (arguments.json || arguments.function)) {
    throw bad_input("--quickfix does not go with --json or --function; choose one");
  }
  arguments.html.check();
  check_case_has_it(arguments);
  Profile profile = arguments.chosen_case.applied_to(
      load_profile(named_or_last_run(arguments.profile),
                   arguments.html ? ProfileNeeds{.source = true, .addresses = true, .source_map = arguments.source_map}
                                  : ProfileNeeds{.lines = arguments.by == "line"}));
  if (arguments.by == "branch") {
    report_branches(arguments, profile);
  } else if (std::ranges::count(other_tables, arguments.by) != 0) {
    report_heap(arguments, profile);
  } else {
    report_costs(arguments, profile);
  }
  return 0;
}

}  // namespace

Command report_command() {
  const auto arguments = std::make_shared<ReportArguments>();
  return {
      .name = "report",
      .summary = "Show where the instructions went",
      .examples = {"whittle report", "whittle report --by line --limit 10", "whittle report --function parse",
                   "whittle report --by line --blame", "whittle report --by allocation --event Peak",
                   "whittle report callgrind.out.1234 --inclusive --json"},
      .options =
          {
              {"PROFILE", &arguments->profile, "Ours, or a Cachegrind or Callgrind file; by default the last run"},
              {"--by", &arguments->by, "What a row is (default function)", "WHAT", choices_of_rows()},
              {"--event", &arguments->view.event, "The event to sort by (default Ir), Peak, or Estimate", "NAME"},
              {"--inclusive", &arguments->inclusive, "Sort by inclusive cost; needs a call graph"},
              {"--function", &arguments->function, "Show its callers and callees; needs a call graph", "NAME"},
              arguments->chosen_case.option(),
              own_code_option(arguments->view.own_code),
              blame_option(arguments->view.blame),
              {"-n,--limit", &arguments->limit, "Rows to show (default 30)", "N"},
              {"--all", &arguments->all, "Show every row"},
              {"--json", &arguments->json, "Print JSON, with every row and event"},
              quickfix_option(arguments->quickfix),
              arguments->html.option(),
              source_map_option(arguments->source_map),
          },
      .run = [arguments] { return report_profile(*arguments); },
  };
}

}  // namespace whittle::cli
