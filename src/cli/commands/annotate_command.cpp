#include <algorithm>
#include <memory>

#include "analysis/annotate/listing.h"
#include "analysis/rollup/blame.h"
#include "analysis/rollup/derived_events.h"
#include "analysis/rollup/rollup.h"
#include "base/text.h"
#include "cli/case_option.h"
#include "cli/commands/commands.h"
#include "cli/cost_view_options.h"
#include "cli/print_report.h"
#include "cli/source_map_option.h"
#include "formats/any_profile.h"
#include "project/store/recent_runs.h"
#include "report/profile/annotation_report.h"

namespace whittle::cli {
namespace {

constexpr int64_t default_hot_lines = 20;
constexpr int64_t default_context = 3;

struct AnnotateArguments {
  std::vector<std::string> names;
  std::vector<std::string> events;
  std::vector<std::string> source_map;
  std::optional<int64_t> limit;
  std::optional<int64_t> context;
  bool all = false;
  bool assembly = false;
  bool plain = false;
  CostView view;
  CaseOption chosen_case;
  bool json = false;
};

std::vector<std::string> event_names(const AnnotateArguments& arguments) {
  std::vector<std::string> names;
  for (const std::string& list : arguments.events) std::ranges::move(pieces(list, ','), std::back_inserter(names));
  return names;
}

/// By default the first event, with `Rep` beside it where that is large enough to matter.
std::vector<size_t> chosen_events(const Profile& profile, const AnnotateArguments& arguments) {
  std::vector<size_t> events;
  for (const std::string& name : event_names(arguments)) {
    if (name == "all") {
      for (size_t event = 0; event < profile.events.size(); ++event) events.push_back(event);
    } else {
      events.push_back(require_event(profile, name));
    }
  }
  if (!events.empty()) return events;
  const Costs totals = profile.totals();
  events.push_back(Profile::default_event);
  const std::optional<size_t> rep = profile.find_event("Rep"_event);
  if (rep && !arguments.plain && totals[*rep] > totals[Profile::default_event] / 100) events.push_back(*rep);
  return events;
}

/// The first name is the profile if it is one, or if there is no last run whose file or function it could be.
std::optional<std::string> take_profile_name(std::vector<std::string>& names) {
  if (names.empty()) return std::nullopt;
  std::error_code error;
  if (!names_a_profile(names.front()) && std::filesystem::exists(state_directory(), error)) return std::nullopt;
  std::string name = std::move(names.front());
  names.erase(names.begin());
  return name;
}

int run_annotate(const AnnotateArguments& arguments) {
  if (arguments.limit.value_or(0) < 0 || arguments.context.value_or(0) < 0) {
    throw bad_input("--limit and --context are numbers of lines; give 0 or more");
  }
  const auto clamped = [](int64_t number) { return static_cast<uint32_t>(std::min<int64_t>(number, INT32_MAX)); };
  AnnotationRequest request{
      .names = arguments.names,
      .limit = arguments.all ? 0 : clamped(arguments.limit.value_or(arguments.json ? 0 : default_hot_lines)),
      .context = clamped(arguments.context.value_or(arguments.json ? 0 : default_context)),
      .everything = arguments.plain,
      .library_calls_add_heat = !arguments.json,  // Scripts rely on getting the lines with the most cost of their own.
  };
  arguments.chosen_case.refuse_beside(arguments.view.blame, "the call graph");
  Profile profile = arguments.chosen_case.applied_to(load_profile(
      named_or_last_run(take_profile_name(request.names)),
      {.source = true, .addresses = arguments.assembly, .calls = false, .source_map = arguments.source_map}));
  if (arguments.assembly && arguments.view.blame)
    throw bad_input("--blame is for lines of source; leave it out, or --asm");
  const bool has_details = !arguments.assembly && (!arguments.plain || arguments.json);
  LineDetails details = has_details ? frequencies_by_line(profile, frequencies_of(profile)) : LineDetails();
  CostView view = arguments.view;
  for (const std::string& name : event_names(arguments)) {
    add_derived_event(profile, name);
    if (name == peak_name) view.event = name;
  }
  apply_view(profile, view);
  const AnnotationStyle style{chosen_events(profile, arguments), arguments.plain,
                              arguments.plain ? Terminal() : Terminal::of(stdout)};
  request.event = style.events.front();
  if (has_details) add_callees(details, profile, request.event);

  std::vector<std::string> warnings = profile.warnings;
  const auto print = [&](const auto& result, const auto& text, const auto& write_fields) {
    print_report(
        arguments.json, warnings, [&] { return text(profile, result, style); },
        [&](JsonWriter& json) { write_fields(json, profile, result); });
  };
  if (arguments.assembly) {
    print(list_instructions(profile, request), listing_text, write_listing_fields);
  } else {
    const Annotation annotation = annotate(profile, request, std::move(details));
    warnings.insert(warnings.end(), annotation.warnings.begin(), annotation.warnings.end());
    print(annotation, annotation_text, write_annotation_fields);
  }
  return 0;
}

}  // namespace

Command annotate_command() {
  const auto arguments = std::make_shared<AnnotateArguments>();
  return {
      .name = "annotate",
      .summary = "Show source or machine code with the cost of each line",
      .examples = {"whittle annotate", "whittle annotate parse.c next_token", "whittle annotate next_token --asm",
                   "whittle annotate run.whittle --plain >run.txt"},
      .options =
          {
              {"NAMES", &arguments->names,
               "A profile, by default the last run; then files and functions, by default the hot lines"},
              {"--asm", &arguments->assembly, "Show machine instructions"},
              {"--plain", &arguments->plain, "Print every line, without numbers or shares, for a text diff tool"},
              arguments->chosen_case.option(),
              own_code_option(arguments->view.own_code),
              blame_option(arguments->view.blame),
              {"--event", &arguments->events, "The columns, such as D1mr,Dr or all; the first decides what is hot",
               "NAME"},
              {"-n,--limit", &arguments->limit, "Hot lines to show (default 20)", "N"},
              {"--all", &arguments->all, "Show every line that ran"},
              {"--context", &arguments->context, "Lines around each hot line (default 3)", "N"},
              source_map_option(arguments->source_map),
              {"--json", &arguments->json, "Print one JSON object with every line that ran"},
          },
      .run = [arguments] { return run_annotate(*arguments); },
  };
}

}  // namespace whittle::cli
