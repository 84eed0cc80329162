#include "project/steps.h"

#include <algorithm>
#include <set>
#include <utility>

#include "project/toolchain.h"

namespace whittle {
namespace {

constexpr size_t most_step_functions = 10;

std::set<std::string> library_names(const Result& result) {
  std::set<std::string> names;
  for (const auto& [path, hash] : result.outside_files) {
    const std::string name = path.substr(path.rfind('/') + 1);
    if (const size_t suffix = name.find(".so"); suffix != std::string::npos) names.insert(name.substr(0, suffix));
  }
  return names;
}

std::vector<std::string> changes_between(const Result& before, const Result& after) {
  std::vector<std::string> changes = compilation_changes(before.compilations, after.compilations);
  if (before.outside_files != after.outside_files) {
    std::string change = set_change("libraries", library_names(before), library_names(after));
    if (!change.empty()) changes.push_back(std::move(change));
  }
  if (before.output_hash != after.output_hash) changes.emplace_back("output: changed");
  return changes;
}

std::vector<StepFunction> changed_functions(const FunctionCosts& before, size_t old_event, const FunctionCosts& after,
                                            size_t new_event) {
  std::map<std::string_view, std::pair<Count, Count>> costs;
  for (const auto& [name, row] : before) costs[name].first = old_event < row.size() ? row[old_event] : 0;
  for (const auto& [name, row] : after) costs[name].second = new_event < row.size() ? row[new_event] : 0;
  std::vector<StepFunction> functions;
  for (const auto& [name, cost] : costs) {
    if (cost.first != cost.second) functions.push_back({std::string(name), cost.first, cost.second});
  }
  std::ranges::stable_sort(functions, std::greater(), [](const StepFunction& row) { return std::abs(row.delta()); });
  functions.resize(std::min(functions.size(), most_step_functions));
  return functions;
}

std::optional<double> as_percent(std::optional<Count> part, std::optional<Count> whole) {
  if (!part || !whole || *whole == 0) return std::nullopt;
  return 100.0 * static_cast<double>(*part) / static_cast<double>(*whole);
}

}  // namespace

std::optional<double> BenchmarkHistory::percent(const HistoryPoint& point, std::string_view event) const {
  return baseline ? as_percent(point.result.total(event), points[*baseline].result.total(event)) : std::nullopt;
}

std::optional<double> BenchmarkHistory::size_percent(const HistoryPoint& point) const {
  if (!baseline || !point.result.size || !points[*baseline].result.size) return std::nullopt;
  return as_percent(loaded_bytes(*point.result.size), loaded_bytes(*points[*baseline].result.size));
}

std::vector<Step> find_steps(const std::vector<HistoryPoint>& points, const std::string& event, const Limit& min_step) {
  std::vector<Step> steps;
  std::optional<size_t> previous;
  for (size_t index = 0; index < points.size(); ++index) {
    const std::optional<Count> count = points[index].result.total(event);
    if (!count) continue;
    if (const auto from = std::exchange(previous, index)) {
      const Result& before = points[*from].result;
      Step step{*from, index, *before.total(event), *count, {}, changes_between(before, points[index].result)};
      const bool is_large = std::abs(step.delta()) > min_step.allowance(step.before);
      if (is_large || (step.delta() != 0 && !step.changes.empty())) steps.push_back(std::move(step));
    }
  }
  return steps;
}

void explain_steps(BenchmarkHistory& history, const std::string& event, size_t most_steps,
                   const std::function<std::optional<FunctionCosts>(size_t)>& functions_at) {
  std::vector<Step*> largest;
  largest.reserve(history.steps.size());
  for (Step& step : history.steps) largest.push_back(&step);
  std::ranges::stable_sort(largest, std::greater(), [](const Step* step) { return std::abs(step->delta()); });
  largest.resize(std::min(largest.size(), most_steps));

  const auto event_at = [&](size_t point) {
    const std::vector<std::string>& events = history.points[point].result.events;
    return std::ranges::find(events, event) - events.begin();
  };
  for (Step* step : largest) {
    const auto before = functions_at(step->from);
    const auto after = functions_at(step->to);
    if (before && after) step->functions = changed_functions(*before, event_at(step->from), *after, event_at(step->to));
  }
}

}  // namespace whittle
