#include "analysis/diff/per_iteration.h"

#include "analysis/rollup/cases.h"

namespace whittle {

Change per_iteration(const Change& change, Count iterations) {
  if (change.after == 0) return {for_iterations(change.before, iterations), 0};
  const Count before = for_iterations(change.before, iterations);
  return {before, std::max<Count>(before + for_iterations(change.delta(), iterations), 0)};
}

ProfileDiff per_iteration(ProfileDiff diff, Count iterations) {
  if (iterations == 1) return diff;
  const auto divide = [iterations](Change& change) { change = per_iteration(change, iterations); };
  divide(diff.total);
  for (EventChange& event : diff.events) divide(event.total);
  for (FunctionChange& function : diff.functions) {
    divide(function.cost);
    if (function.calls) divide(*function.calls);
  }
  for (FileChange& file : diff.files) {
    divide(file.cost);
    for (std::vector<LineCost>* costs : {&file.old_costs, &file.new_costs}) {
      for (LineCost& line : *costs) line.cost = for_iterations(line.cost, iterations);
    }
  }
  for (LineChange& line : diff.lines) divide(line.cost);
  std::erase_if(diff.lines, [](const LineChange& line) { return line.cost.delta() == 0; });
  diff.regions.clear();
  return diff;
}

Count even_out_iterations(Profile& before, Profile& after) {
  const Count iterations = std::max(iterations_of(before), iterations_of(after));
  for (Profile* part : {&before, &after}) scale_to_iterations(*part, iterations);
  return iterations;
}

}  // namespace whittle
