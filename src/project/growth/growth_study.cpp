#include "project/growth/growth_study.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/growth/case_families.h"
#include "analysis/growth/series_tally.h"
#include "analysis/rollup/cases.h"
#include "base/error.h"
#include "base/glob.h"
#include "base/text.h"
#include "project/growth/sized_runs.h"

namespace whittle {
namespace {

/// The warnings of several runs, each given once.
class WarningTally {
 public:
  void add(const Profile& profile, const std::string& run) {
    ++runs_;
    for (const std::string& warning : profile.warnings) {
      const auto seen = std::ranges::find(warnings_, warning, &Seen::warning);
      (seen == warnings_.end() ? warnings_.emplace_back(warning) : *seen).runs.push_back(run);
    }
  }

  /// One that only some runs gave starts with their names.
  [[nodiscard]] std::vector<std::string> result() const {
    std::vector<std::string> texts;
    texts.reserve(warnings_.size());
    for (const auto& [warning, runs] : warnings_) {
      texts.push_back(runs.size() >= runs_ ? warning : fmt::format("at {}: {}", fmt::join(runs, " and "), warning));
    }
    return texts;
  }

 private:
  struct Seen {
    std::string warning;
    std::vector<std::string> runs;
  };

  size_t runs_ = 0;
  std::vector<Seen> warnings_;
};

void refuse_incomplete(const Profile& profile) {
  if (profile.complete) return;
  throw bad_input("the profile is incomplete, so its counts cannot be fitted; `whittle report` says why");
}

void refuse_view_of_case(const CostView& view) {
  if (!needs_whole_run(view)) return;
  throw bad_input(
      "--blame, --by script and --event Peak need what a case lacks; try --own-code, or let growth run the command, "
      "with --harness or with --sizes and --region");
}

void add_viewed(SeriesTally& tally, Count size, Profile& profile, const CostView& view, Count iterations,
                Growth& growth) {
  try {
    apply_view(profile, view);
  } catch (const Error& error) {
    // They tell why an interpreter named no function, or a program has no lines, and would otherwise never be shown.
    std::string message = error.what();
    for (const std::string& warning : profile.warnings) message += "\nwarning: " + warning;
    throw Error(error.kind(), message);
  }
  if (growth.event.empty()) growth.event = view.event.value_or(profile.events.at(Profile::default_event));
  tally.add(size, profile, growth.event, growth.event == peak_name ? 1 : iterations);
}

void warn_of_weak_sizes(Growth& growth) {
  const auto warn_if = [&](const auto& is_weak, std::string_view text) {
    std::vector<std::string_view> names;
    for (const GrowthSeries& series : growth.series) {
      if (is_weak(series)) names.push_back(series.name);
    }
    if (names.empty()) return;
    const std::string others = names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "";
    growth.warnings.push_back(growth.series.size() == 1 ? std::string(text)
                                                        : fmt::format("{}{}: {}", names.front(), others, text));
  };
  warn_if([](const GrowthSeries& series) { return series.sizes.size() == 2; },
          "two sizes give a slope, but cannot tell one class of growth from another; use four or five");
  warn_if(
      [](const GrowthSeries& series) {
        return series.sizes.back() < 2 * series.sizes.front() &&
               series.total.fit.growth.kind != GrowthKind::exponential;
      },
      "the sizes are so close that all curves look alike; make each twice the one before");
  // A program that ignores the size looks as innocent as one that scales well.
  const auto is_flat = [](const GrowthSeries& series) {
    const auto [least, most] = std::ranges::minmax(series.total.costs);
    return series.cases.empty() && most - least <= most / 1000;
  };
  warn_if(is_flat, "the total hardly changes with the size; check that {n} reaches the program, or use larger sizes");
}

std::vector<CaseFamily> chosen_families(const Profile& whole, const std::optional<std::string>& glob) {
  if (whole.cases.empty()) {
    throw bad_input(
        "the run has no cases; give sizes, as in `whittle growth --sizes 1000,2000,4000,8000 -- ./app {{n}}`, or run a "
        "suite with --harness");
  }
  std::vector<std::string> names(whole.cases.size());
  std::ranges::transform(whole.cases, names.begin(), &Case::name);
  std::vector<CaseFamily> families = case_families(names);
  if (families.empty()) {
    throw bad_input("no cases differ only in a size, as BM_Sum/64 and BM_Sum/512 do; the run has {}{}", names.front(),
                    names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "");
  }
  if (!glob) return families;
  std::vector<std::string> family_names(families.size());
  std::ranges::transform(families, family_names.begin(), &CaseFamily::name);
  std::erase_if(families, [&](const CaseFamily& family) {
    const auto matches = [&](const std::string& name) { return matches_glob(*glob, name); };
    return !matches(family.name) && !matches_glob(*glob + "/*", family.name) &&
           std::ranges::none_of(family.cases, matches);
  });
  if (families.empty()) throw bad_input("--case {} matches none of {}", *glob, fmt::join(family_names, ", "));
  return families;
}

}  // namespace

bool needs_whole_run(const CostView& view) { return view.blame || view.scripts || view.event == peak_name; }

Growth growth_over_sizes(const std::string& name, std::span<const Count> sizes, const GrowthQuestion& question,
                         const std::function<Profile(Count size)>& profile_at) {
  if (question.chosen_case) refuse_view_of_case(question.view);
  Growth growth;
  SeriesTally tally(name);
  WarningTally warnings;
  std::vector<std::string> cases;
  for (const Count size : sizes) {
    const std::string label = "n = " + with_commas(size);
    try {
      Profile profile = profile_at(size);
      refuse_incomplete(profile);
      if (tally.sizes() > 0 && profile.exit_status != growth.last_run.exit_status) {
        profile.warnings.push_back(fmt::format(
            "the program ended with status {}, but with {} at the size before, so it may not have done the same work",
            profile.exit_status, growth.last_run.exit_status));
      }
      if (question.chosen_case) profile = case_profile(profile, with_size(*question.chosen_case, size));
      add_viewed(tally, size, profile, question.view, iterations_of(profile), growth);
      if (question.chosen_case) cases.push_back(with_size(*question.chosen_case, size));
      warnings.add(profile, label);
      growth.last_run = std::move(profile);
    } catch (const Error& error) {
      growth.failure = fmt::format("at {}: {}", label, error.what());
      if (tally.sizes() < 2 || error.kind() == ErrorKind::interrupted) throw Error(error.kind(), growth.failure);
      break;
    }
  }
  growth.series.push_back(tally.result());
  growth.series.back().cases = std::move(cases);
  growth.warnings = warnings.result();
  warn_of_weak_sizes(growth);
  return growth;
}

Growth growth_over_cases(Profile whole, const GrowthQuestion& question,
                         const std::function<Profile(const std::string& name)>& run_only) {
  refuse_incomplete(whole);
  const std::vector<CaseFamily> families = chosen_families(whole, question.chosen_case);
  if (!run_only) refuse_view_of_case(question.view);
  Growth growth;
  WarningTally warnings;
  for (const CaseFamily& family : families) {
    SeriesTally tally(family.name);
    for (size_t at = 0; at < family.sizes.size(); ++at) {
      const Case& each = *find_case(whole, family.cases[at]);
      const SourceText source = at + 1 == family.sizes.size() ? SourceText::kept : SourceText::left_out;
      Profile part = needs_whole_run(question.view) ? run_only(each.name) : case_profile(whole, each, source);
      add_viewed(tally, family.sizes[at], part, question.view, each.iterations, growth);
      warnings.add(part, each.name);
    }
    growth.series.push_back(tally.result());
    growth.series.back().cases = family.cases;
  }
  growth.warnings = warnings.result();
  growth.last_run = std::move(whole);
  warn_of_weak_sizes(growth);
  return growth;
}

}  // namespace whittle
