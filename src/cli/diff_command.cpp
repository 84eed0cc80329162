#include <future>
#include <memory>

#include "analysis/diff.h"
#include "cli/commands.h"
#include "cli/load_profile.h"
#include "cli/print_report.h"
#include "profile/state.h"
#include "report/diff_report.h"

namespace whittle::cli {
namespace {

struct DiffArguments {
  std::optional<std::string> old_name;
  std::optional<std::string> new_name;
  std::optional<std::string> event;
  int64_t limit = default_diff_rows;
  bool all = false;
  bool json = false;
};

/// With no names, the last two runs of the same command; with one, that profile and the last run.
std::pair<Profile, Profile> load_both(const DiffArguments& arguments) {
  std::pair names(arguments.old_name, arguments.new_name);
  if (!names.first) names = RecentRuns().last_two();
  auto after = std::async(std::launch::async, [&] { return load_profile(names.second, {.source = true}); });
  Profile before = load_profile(names.first, {.source = true});
  return {std::move(before), after.get()};
}

void print_diff(const ProfileDiff& diff, const DiffArguments& arguments) {
  print_report(
      arguments.json, diff.warnings,
      [&] { return diff_text(diff, Terminal::of(stdout), arguments.all ? 0 : arguments.limit); },
      [&](JsonWriter& json) { write_diff_fields(json, diff); });
}

int run_diff(const DiffArguments& arguments) {
  if (arguments.limit < 0) throw bad_input("--limit is negative; give a number of rows, or 0 for all");
  const auto [before, after] = load_both(arguments);
  print_diff(diff_profiles(before, after, arguments.event), arguments);
  return 0;
}

}  // namespace

Command diff_command() {
  const auto arguments = std::make_shared<DiffArguments>();
  return {
      .name = "diff",
      .summary = "Name the functions and lines whose cost changed between two runs",
      .examples = {"whittle diff", "whittle diff before.whittle after.whittle", "whittle diff --event D1mr"},
      .options =
          {
              {"OLD", &arguments->old_name, "A profile; by default the run before the last, of the same command"},
              {"NEW", &arguments->new_name, "A profile; by default the last run"},
              {"--event", &arguments->event, "What to compare; by default instructions", "NAME"},
              {"-n,--limit", &arguments->limit, "Rows in each table (default 7)", "N"},
              {"--all", &arguments->all, "Show every row"},
              {"--json", &arguments->json, "Print one JSON object with every row"},
          },
      .run = [arguments] { return run_diff(*arguments); },
  };
}

}  // namespace whittle::cli
