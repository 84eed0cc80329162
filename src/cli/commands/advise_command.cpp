#include <memory>

#include "cli/case_option.h"
#include "cli/commands/commands.h"
#include "cli/cost_view_options.h"
#include "cli/print_report.h"
#include "formats/any_profile.h"
#include "project/store/recent_runs.h"
#include "report/advice/advice_report.h"

namespace whittle::cli {
namespace {

struct AdviseArguments {
  std::optional<std::string> profile;
  CaseOption chosen_case;
  std::vector<std::string> kinds;
  int64_t limit = 5;
  bool all = false;
  bool json = false;
  bool quickfix = false;
};

/// No option gives a case the call graph or the heap, which are known only for a whole run.
void explain_for_case(std::vector<BlindSpot>& spots) {
  if (std::erase_if(spots, [](const BlindSpot& spot) { return spot.option == "--heap" || spot.option == "--calls"; }) ==
      0)
    return;
  spots.push_back({"--only-case",
                   "A case has no calls or allocations of its own. To have those judged too, count it alone: "
                   "`whittle run --calls --heap` with --only-case or --region."});
}

int print_advice(const AdviseArguments& arguments) {
  if (arguments.limit < 0) throw bad_input("--limit takes a number from 0 up");
  if (arguments.quickfix && arguments.json) throw bad_input("--quickfix does not go with --json; choose one");
  const Profile profile = arguments.chosen_case.applied_to(load_profile(named_or_last_run(arguments.profile)));
  Advice advice = advise(profile);
  if (arguments.chosen_case.name) explain_for_case(advice.blind_spots);
  if (!arguments.kinds.empty()) {
    advice.of_other_kinds = std::erase_if(advice.findings, [&](const Finding& finding) {
      return std::ranges::count(arguments.kinds, finding.kind) == 0;
    });
  }
  const size_t limit = arguments.all ? SIZE_MAX : arguments.limit;
  print_report(
      arguments.json, profile.warnings,
      [&] {
        return arguments.quickfix ? advice_quickfix(profile, advice, limit)
                                  : advice_text(profile, advice, limit, Terminal::of(stdout));
      },
      [&](JsonWriter& json) { write_advice_fields(json, profile, advice); });
  return 0;
}

}  // namespace

Command advise_command() {
  const auto arguments = std::make_shared<AdviseArguments>();
  return {
      .name = "advise",
      .summary = "Say what to change, and the most that it could save",
      .examples = {"whittle run --calls --heap -- ./app && whittle advise",
                   "whittle advise --kind saved-registers --all", "whittle advise --quickfix > advice.txt"},
      .options =
          {
              {"PROFILE", &arguments->profile, "Ours, or a Cachegrind or Callgrind file; by default the last run"},
              arguments->chosen_case.option(),
              {"--kind", &arguments->kinds, "Only findings of this kind; may be repeated", "KIND", kinds_of_finding()},
              {"-n,--limit", &arguments->limit, "Findings to show (default 5)", "N"},
              {"--all", &arguments->all, "Show every finding"},
              {"--json", &arguments->json, "Print JSON, with every finding"},
              quickfix_option(arguments->quickfix),
          },
      .run = [arguments] { return print_advice(*arguments); },
  };
}

}  // namespace whittle::cli
