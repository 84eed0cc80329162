// Reports trust any profile that passed validation, so this target runs them on whatever the reader accepts.
//
// An input is a byte that chooses the report, a byte that chooses the format, and the content of a profile as it is
// before compression. The content of a second profile may follow, for `diff`.

#include "analysis/rollup/blame.h"
#include "analysis/rollup/call_graph.h"
#include "analysis/rollup/call_paths.h"
#include "analysis/rollup/cases.h"
#include "analysis/rollup/inclusive.h"
#include "analysis/rollup/own_code.h"
#include "base/bytes.h"
#include "base/error.h"
#include "formats/callgrind/callgrind_writer.h"
#include "formats/folded_writer.h"
#include "formats/pprof_writer.h"
#include "fuzz/profile_seeds.h"
#include "fuzz/target.h"
#include "profile/sections.h"
#include "report/advice/advice_report.h"
#include "report/diff/diff_report.h"
#include "report/html/diff_page.h"
#include "report/html/profile_page.h"
#include "report/profile/annotation_report.h"
#include "report/profile/branch_report.h"
#include "report/profile/heap_report.h"
#include "report/profile/lcov.h"
#include "report/profile/profile_json.h"
#include "report/profile/profile_text.h"
#include "report/profile/quickfix.h"
#include "report/profile/tracker_json.h"

namespace whittle::fuzz {
namespace {

constexpr std::string_view between_profiles = "<next>";
constexpr Terminal screen{.colour = true, .columns = 60};

size_t last_event(const Profile& profile) { return profile.events.size() - 1; }

void report(const Profile& profile) {
  totals_text(profile, screen);
  for (size_t group = 0; group < group_names.size(); ++group) {
    const Rollup rollup = roll_up(profile, {static_cast<GroupBy>(group)});
    rollup_text(profile, rollup, 3, screen);
    json_report({}, [&](JsonWriter& json) { write_report_fields(json, profile, rollup); });
  }
}

void report_callers(const Profile& profile) {
  const Rollup rollup = roll_up(profile, {.event = last_event(profile), .order_by_inclusive = true});
  const std::vector<CallersAndCallees> functions = callers_and_callees(profile, rollup, "main");
  callers_text(profile, rollup, functions, screen);
  json_report({}, [&](JsonWriter& json) { write_callers_field(json, profile, rollup, functions); });
}

void print_table(const auto& table) {
  require(!table.text(3, screen).empty(), "a table has a heading, or says that it is empty");
  std::ignore = table.quickfix(3);
  json_report({}, [&](JsonWriter& json) { table.write_rows(json.key("rows")); });
}

void report_frequencies(const Profile& profile) {
  const std::optional<Frequencies> frequencies = frequencies_of(profile);
  if (!frequencies) return;
  for (const bool only_own : {false, true}) print_table(BranchReport(profile, frequencies->branches, only_own));
  for (const GroupBy by : {GroupBy::function, GroupBy::line}) {
    Rollup rollup = roll_up(profile, {by});
    add_frequencies(rollup, profile, *frequencies);
    rollup_text(profile, rollup, 3, screen);
    rollup_quickfix(profile, rollup, 3);
  }
  lcov_coverage(profile);
}

void report_advice(const Profile& profile) {
  const Advice advice = advise(profile);
  advice_text(profile, advice, 3, screen);
  advice_quickfix(profile, advice, 3);
  json_report({}, [&](JsonWriter& json) { write_advice_fields(json, profile, advice); });
}

void report_heap(const Profile& profile) {
  for (const auto what : {HeapReport::Of::allocations, HeapReport::Of::copies}) {
    print_table(HeapReport(profile, what, "Bytes"));
  }
  Profile with_peak = profile;
  apply_view(with_peak, {.event = "Peak"});
  report(with_peak);
}

void report_blame(const Profile& profile) {
  Profile blamed = profile;
  blame_own_code(blamed);
  require(blamed.totals() == profile.totals(), "blame moves cost and loses none");
  report(blamed);
}

void report_as_page(const Profile& profile) { html::profile_page(profile, {}); }

void annotate_lines_and_instructions(const Profile& profile) {
  for (const AnnotationRequest& request :
       {AnnotationRequest{.limit = 2, .context = 1}, {.everything = true}, {.names = {"main", "app.c"}}}) {
    const AnnotationStyle style{{Profile::default_event, last_event(profile)}, request.everything, screen};
    const Annotation annotation = annotate(profile, request);
    annotation_text(profile, annotation, style);
    json_report({}, [&](JsonWriter& json) { write_annotation_fields(json, profile, annotation); });
    if (!profile.has_addresses() || disassembly_problem(profile)) continue;
    const std::vector<ListedSymbol> symbols = list_instructions(profile, request);
    listing_text(profile, symbols, style);
    json_report({}, [&](JsonWriter& json) { write_listing_fields(json, profile, symbols); });
  }
}

void export_in_every_format(const Profile& profile) {
  cachegrind_text(profile);
  callgrind_text(profile, call_graph(profile).edges);
  if (has_call_sites(profile)) calls_by_site(profile, Recursion::to_outermost_call);
  bencher_json(tracked_benchmarks(profile, "name"));
  github_benchmark_json(tracked_benchmarks(profile, "name"));
  const StackTree stacks = stack_tree(profile, last_event(profile));
  write_folded(profile, stacks, last_event(profile), [](std::string_view) {});
  pprof_bytes(profile, has_call_graph(profile) ? &stacks : nullptr, last_event(profile));
}

void compare(Profile& before, Profile& after) {
  const ProfileDiff diff = diff_profiles(before, after);
  diff_text(diff, screen, 2);
  json_report({}, [&](JsonWriter& json) { write_diff_fields(json, diff); });
}

void compare_cases(Profile& before, Profile& after) {
  if (after.cases.empty()) return;
  const std::string& name = after.cases.front().name;
  Profile rest = profile_without_cases(before, {name}, SourceText::kept);
  Profile part = case_profile(after, name);
  export_in_every_format(part);
  compare(rest, part);
}

void compare_own_code(Profile& before, Profile& after) {
  charge_to_own_code(before);
  charge_to_own_code(after);
  compare(before, after);
}

void compare_as_page(Profile& before, Profile& after) {
  html::DiffPage page("old", "new");
  page.add("", before, after, diff_profiles(before, after));
  page.render({});
}

constexpr std::array reports{report,
                             report_callers,
                             report_as_page,
                             annotate_lines_and_instructions,
                             export_in_every_format,
                             report_frequencies,
                             report_heap,
                             report_blame,
                             report_advice};
constexpr std::array comparisons{compare, compare_cases, compare_own_code, compare_as_page};
constexpr size_t uses = reports.size() + comparisons.size();

}  // namespace

std::vector<std::string> seeds() {
  const std::vector<Profile> profiles = seed_profiles();
  std::vector<std::string> inputs;
  for (size_t use = 0; use < uses; ++use) {
    for (const char format : {'\1', '\2'}) {
      for (size_t index = 0; index < profiles.size(); ++index) {
        std::string input = std::string{static_cast<char>(use), format} + content_of(profiles[index], format);
        const Profile& next = profiles[(index + 1) % profiles.size()];
        if (use >= reports.size()) input.append(between_profiles).append(content_of(next, format));
        inputs.push_back(input);
      }
    }
  }
  return inputs;
}

bool try_input(std::string_view input) {
  size_t use = 0;
  Profile first;
  Profile second;
  try {
    ByteReader reader(input);
    use = reader.byte() % uses;
    const auto decode = reader.byte() % 2 == 1 ? decode_format_1 : decode_sections;
    const std::string_view contents = reader.take(reader.left());
    const size_t end = contents.find(between_profiles);
    first = decode(contents.substr(0, end));
    second = end == std::string_view::npos ? first : decode(contents.substr(end + between_profiles.size()));
  } catch (const MalformedBytes&) {
    return false;
  } catch (const UnknownSection&) {
    return false;
  }
  require(decode_sections(content_of(first, 2)) == first, "a profile that was read can be written and read again");
  try {
    use < reports.size() ? reports[use](first) : comparisons[use - reports.size()](first, second);
  } catch (const Error& error) {
    // A profile may lack what a report needs, such as a call graph or a function of that name.
    require(error.kind() == ErrorKind::bad_input, "a report refuses a profile only as bad input");
  }
  return true;
}

}  // namespace whittle::fuzz
