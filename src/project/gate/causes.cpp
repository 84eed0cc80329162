#include "project/gate/causes.h"

#include <algorithm>
#include <ranges>

#include "analysis/diff/per_iteration.h"
#include "analysis/rollup/derived_events.h"
#include "analysis/rollup/own_code.h"
#include "project/gate/code_changes.h"

namespace whittle {
namespace {

double steepness(const Cause::Hit& hit) {
  return static_cast<double>(hit.change.delta()) / static_cast<double>(std::max<Count>(hit.change.before, 1));
}

/// The event whose diff explains a judgement.
std::string event_to_blame(const Judgement& judgement) { return judgement.events().back(); }

bool is_edited(const LineChange& line) {
  return line.aligned && line.new_line != 0 && (line.old_line == 0 || !line.old_text.empty());
}

/// The wanted lines that rose by at least `least`, the largest first, and only one in each function.
std::vector<LineChange> largest_rises(const ProfileDiff* diff, Count least, const auto& is_wanted) {
  std::vector<LineChange> lines;
  if (diff == nullptr) return lines;
  for (const LineChange& line : diff->lines) {
    const bool has_risen = line.new_line != 0 && line.cost.delta() >= std::max<Count>(least, 1);
    if (has_risen && is_wanted(line) && std::ranges::count(lines, line.function, &LineChange::function) == 0) {
      lines.push_back(line);
    }
  }
  return lines;
}

/// Of the calls that lead to most of the rise, the last. Its callers have the same rise, and more cost besides.
const LineChange* innermost_rise(const ProfileDiff* inclusive, Count rise, const auto& is_wanted) {
  if (inclusive == nullptr) return nullptr;
  const LineChange* innermost = nullptr;
  for (const LineChange& line : inclusive->lines) {
    if (line.cost.delta() <= rise / 2 || !is_wanted(line)) continue;
    if (innermost == nullptr || line.cost.after < innermost->cost.after) innermost = &line;
  }
  return innermost;
}

LineChange function_that_rose(const ProfileDiff& diff) {
  const auto found = std::ranges::find_if(diff.functions, [](const auto& each) { return each.cost.delta() > 0; });
  if (found == diff.functions.end()) return {};
  return {.file = found->file, .function = found->name, .cost = found->cost};
}

/// What there is to know of one part's rise.
struct Evidence {
  const ProfileDiff& diff;
  const std::optional<ProfileDiff>& by_own_lines;
  const Profile& new_profile;
  /// The part's own, and then for a case the whole run's. That one speaks of other cases too, so it is asked only about
  /// edited lines that this one ran.
  std::vector<Explainer*> explainers;
};

/// At least one line; the main cause first.
std::vector<LineChange> lines_behind(const Evidence& evidence, const Judgement& judgement) {
  const Count rise = judgement.change.delta() - judgement.noise.amount;
  const Profile& profile = evidence.new_profile;
  const std::vector<Index> own = own_frames(profile);
  std::set<std::pair<std::string, uint32_t>> own_lines;
  for (Index index = 0; index < own.size(); ++index) {
    const Frame& frame = profile.frames[index];
    if (own[index] != index || frame.file == no_index) continue;
    own_lines.emplace(Path(profile.files[frame.file].path).filename(), frame.line);
  }
  if (own_lines.empty()) return {function_that_rose(evidence.diff)};
  const auto is_ours = [&](const LineChange& line) {
    return own_lines.contains({Path(line.file).filename(), line.new_line});
  };
  const auto is_our_edit = [&](const LineChange& line) { return is_edited(line) && is_ours(line); };
  const auto is_steady = [&](const LineChange& line) {
    return is_ours(line) && std::ranges::count(judgement.noise.functions, line.function) == 0;
  };

  const ProfileDiff* const best = evidence.by_own_lines ? &*evidence.by_own_lines : &evidence.diff;
  const auto is_steady_edit = [&](const LineChange& line) { return is_edited(line) && is_steady(line); };
  if (auto edits = largest_rises(best, rise / 5, is_steady_edit); !edits.empty()) return edits;
  if (auto edits = largest_rises(best, rise / 5, is_our_edit); !edits.empty()) return edits;
  for (Explainer* explainer : evidence.explainers) {
    const ProfileDiff* const inclusive = explainer->inclusive(evidence.diff.event);
    if (const LineChange* line = innermost_rise(inclusive, rise, is_our_edit)) return {*line};
    if (inclusive != nullptr) break;
  }
  if (auto lines = largest_rises(best, rise / 20, is_steady); !lines.empty()) return {lines.front()};
  if (auto lines = largest_rises(best, rise / 20, is_ours); !lines.empty()) return {lines.front()};
  return {function_that_rose(*best)};
}

class CauseFinder {
 public:
  CauseFinder(Check& check, size_t index, const Benchmark& benchmark, const Reruns* reruns, Explainer& of_whole)
      : check_(check), index_(index), benchmark_(benchmark), reruns_(reruns), of_whole_(of_whole) {}

  void add_failures_of(const JudgedPart& part) {
    bool has_event = false;
    for (const Judgement& judgement : part.judgements) {
      const bool is_event = !judgement.events().empty();
      if (judgement.verdict != Verdict::fail || (is_event && std::exchange(has_event, true))) continue;
      const Count base = judgement.whole.value_or(judgement.change.before);
      const Cause::Hit hit{check_.name_of(index_, part),
                           {base, base + judgement.change.delta() - judgement.noise.amount}};
      for (Cause& cause : is_event ? causes_of_rise(part.part, judgement) : std::vector<Cause>{{judgement.name}}) {
        add(std::move(cause), hit);
      }
    }
  }

 private:
  /// A cause keeps the diff of its steepest hit.
  void add(Cause cause, const Cause::Hit& hit) {
    const auto key = [](const Cause& each) {
      return std::tie(each.what, each.line.new_line, each.line.file, each.line.function);
    };
    const auto found = std::ranges::find(check_.causes, key(cause), key);
    Cause& known = found != check_.causes.end() ? *found : check_.causes.emplace_back(cause.what, cause.line);
    known.hits.push_back(hit);
    if (!cause.diff || (known.diff && steepness(hit) <= steepness(known.diff_of))) return;
    known.diff = std::move(cause.diff);
    known.diff_of = hit;
    known.diff_is_explanation = cause.diff_is_explanation;
  }

  static std::vector<Cause> causes_in(const Evidence& evidence, const Judgement& judgement) {
    std::vector<Cause> causes;
    for (LineChange& line : lines_behind(evidence, judgement)) causes.push_back({evidence.diff.event, std::move(line)});
    causes.front().diff = per_iteration(evidence.by_own_lines.value_or(evidence.diff), judgement.iterations);
    causes.front().diff_is_explanation = evidence.by_own_lines.has_value();
    return causes;
  }

  std::string function_that_rose_most(const Part& part, const std::string& event) const {
    const CodeCosts changes = change_between(old_functions_.in(part, {event}), new_functions_.in(part, {event}));
    const auto largest = std::ranges::max_element(changes, {}, &CodeCosts::value_type::second);
    return largest == changes.end() ? "" : largest->first.function;
  }

  std::vector<Cause> causes_of_rise(const Part& part, const Judgement& judgement) {
    const std::string event = event_to_blame(judgement);
    if (event == peak_name || part.is_whole()) {
      const std::optional<ProfileDiff>& blame = check_.verdicts[index_].blame;
      return causes_in({blame ? *blame : compared_.diff, compared_.explanation, compared_.new_profile, {&of_whole_}},
                       judgement);
    }
    // A diff aligns whole source files. Past so many, a case gets the cause of one in which the same function rose.
    constexpr size_t most_diffs = 100;
    constexpr size_t most_counted_alone = 10;
    const std::pair signature(event, function_that_rose_most(part, event));
    if (++diffs_ > most_diffs) return {{event, by_signature_[signature]}};

    const PartOfProfile before(compared_.old_profile, part, SourceText::kept);
    const PartOfProfile after(compared_.new_profile, part, SourceText::kept);
    const ProfileDiff diff = diff_profiles(*before, *after, event);
    const bool may_rerun = !part.case_name.empty() && diffs_ <= most_counted_alone;
    Explainer own(may_rerun ? reruns_ : nullptr, benchmark_, {&*before, &*after}, check_.comparison.warnings,
                  part.case_name);
    std::vector<Cause> causes = causes_in({diff, own.by_own_lines(diff), *after, {&own, &of_whole_}}, judgement);
    by_signature_[signature] = causes.front().line;
    return causes;
  }

  Check& check_;
  size_t index_;
  const Benchmark& benchmark_;
  const Reruns* reruns_;
  Explainer& of_whole_;
  const BenchmarkComparison& compared_ = check_.comparison.benchmarks[index_];
  CostsByCode old_functions_{compared_.old_profile, CostsByCode::Grain::function};
  CostsByCode new_functions_{compared_.new_profile, CostsByCode::Grain::function};
  size_t diffs_ = 0;
  std::map<std::pair<std::string, std::string>, LineChange> by_signature_;
};

/// The diff of the whole run, in the event that failed first.
void explain_whole(BenchmarkComparison& compared, BenchmarkVerdict& verdict, Explainer& explainer) {
  const JudgedPart& whole = verdict.parts.front();
  auto counts = whole.judgements | std::views::filter([&](const Judgement& each) {
                  return each.verdict != Verdict::pass && !each.events().empty() &&
                         (whole.part.is_whole() || each.name == peak_name);
                });
  if (counts.empty()) return;
  const auto failed = std::ranges::find(counts, Verdict::fail, &Judgement::verdict);
  if (failed != counts.end() && event_to_blame(*failed) != compared.diff.event) {
    Sides<Profile> both{compared.old_profile, compared.new_profile};
    for (Profile& profile : both) add_derived_event(profile, event_to_blame(*failed));
    verdict.blame = diff_profiles(both[old_side], both[new_side], event_to_blame(*failed));
  }
  compared.explanation = explainer.by_own_lines(verdict.blame ? *verdict.blame : compared.diff);
}

}  // namespace

void find_causes(Check& check, size_t index, const Benchmark& benchmark, const Reruns* reruns) {
  BenchmarkComparison& compared = check.comparison.benchmarks[index];
  Explainer explainer(reruns, benchmark, {&compared.old_profile, &compared.new_profile}, check.comparison.warnings);
  explain_whole(compared, check.verdicts[index], explainer);
  CauseFinder finder(check, index, benchmark, reruns, explainer);
  for (const JudgedPart& part : check.verdicts[index].parts) finder.add_failures_of(part);
}

void sort_causes(std::vector<Cause>& causes) {
  for (Cause& cause : causes) std::ranges::stable_sort(cause.hits, std::greater(), steepness);
  std::ranges::stable_sort(causes, std::greater(), [](const Cause& cause) {
    return std::pair(cause.hits.size(), steepness(cause.hits.front()));
  });
}

}  // namespace whittle
