#pragma once

// whittle.toml and series files. docs/reference/project.md describes the keys.

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/budget.h"
#include "base/files.h"
#include "measure/run_options.h"
#include "workspace/build_recipe.h"

namespace whittle {

/// Every event that a benchmark can count.
const std::vector<std::string>& event_names();

struct Benchmark {
  std::string name;
  RunOptions run;  ///< With a command and a timeout; the directory and the streams are left to whoever runs it.
  std::string prepare;
  std::string cleanup;
  std::vector<std::string> artifacts;

  Limit max_increase = Limit::percent(0.1);
  std::optional<Limit> max_size_increase;
  std::map<std::string, Limit> event_budgets;
  bool has_cases = false;                     ///< Each of its cases is judged by itself.
  std::map<std::string, Limit> case_budgets;  ///< By a case's name, or a pattern.
  std::optional<bool> same_output;            ///< Whether a change of output fails. By default it only warns.

  /// What stands for `max_increase` in one case: its own limit, or else that of the longest pattern that fits.
  [[nodiscard]] Limit max_increase_of(const std::string& case_name) const;

  /// Turns on the option that gives `event`, if it takes one. Throws `bad_input` for an unknown event.
  void require_event(const std::string& event);
};

/// One point of a series: a build that exists already.
struct SeriesPoint {
  std::string label;
  std::string date;  ///< YYYY-MM-DD, or empty.
  std::string note;
  std::vector<std::string> environment;
  std::optional<std::vector<std::string>> artifacts;

  [[nodiscard]] Benchmark laid_over(Benchmark benchmark) const;
};

struct Config {
  BuildRecipe recipe;
  std::vector<std::string> inputs;  ///< Paths that every revision takes from the working tree.
  std::vector<Benchmark> benchmarks;
  std::vector<std::string> benchmark_names;  ///< All that the file has, even after `select`.
  std::vector<SeriesPoint> points;           ///< Only a series file has any.
  size_t jobs = 1;                           ///< How many benchmarks may run at once.

  [[nodiscard]] const Path& file() const { return recipe.file; }
  [[nodiscard]] const Path& root() const { return recipe.root; }
  [[nodiscard]] bool is_series() const { return !points.empty(); }

  /// Keeps the benchmarks that have one of these names, or fit one as a pattern; with none, keeps all. Throws
  /// `bad_input` for one that picks nothing.
  void select(const std::vector<std::string>& patterns);
};

/// Whether `name` is `pattern`, or fits it as a shell's pattern, in which `*` matches `/` too.
bool fits_pattern(const std::string& name, const std::string& pattern);

/// Reads the text of a whittle.toml from elsewhere, such as an older revision. Nothing where it has a mistake.
std::optional<Config> parse_config(const std::string& text);

/// Reads the nearest whittle.toml. Throws `bad_input` where there is none, and for any mistake in it, with the line
/// and a suggestion.
Config read_project_config();

/// The same for a series file, which must have points.
Config read_series_config(const Path& file);

}  // namespace whittle
