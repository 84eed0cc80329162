#include "project/config/config.h"

#include <algorithm>
#include <set>

#include "base/environment.h"
#include "base/shell_words.h"
#include "base/suggestion.h"
#include "measure/option_table.h"
#include "profile/events.h"
#include "project/config/project_folder.h"
#include "project/config/toml_value.h"

namespace whittle {
namespace {

using Keys = std::vector<TomlValue::Key>;
using Value = const TomlValue&;

/// How a benchmark runs unless its table says otherwise.
RunOptions default_run() { return {.settings = {.hermetic = true}, .timeout = std::chrono::minutes(30)}; }

/// Runs `step`, and puts the file and line of `value` before the message of any error that it throws.
void on_line_of(Value value, const auto& step) {
  try {
    step();
  } catch (const Error& error) {
    throw value.mistake(error.what());
  }
}

std::vector<std::string> command_words(Value value) {
  if (!value.is_text()) return value.texts();
  const std::string line = value.text();
  ShellWords split;
  on_line_of(value, [&] { split = split_shell_words(line); });
  if (split.shell_syntax) {
    throw value.mistake(fmt::format(
        R"(no shell runs the command, so its `{}` would do nothing; quote it, or write ["sh", "-c", "..."])",
        *split.shell_syntax));
  }
  const bool starts_with_variable = !split.words.empty() && split.words[0].find('=') < split.words[0].find('/');
  if (starts_with_variable) {
    throw value.mistake(R"(no shell runs the command; set variables with env = { NAME = "value" })");
  }
  return split.words;
}

std::vector<std::string> variables(Value table) {
  std::vector<std::string> variables;
  for (Value member : table.members()) {
    if (member.key().empty() || member.key().find('=') != std::string::npos) {
      throw member.mistake("a variable's name cannot be empty or hold `=`");
    }
    variables.push_back(member.key() + '=' + member.text_or_number());
  }
  return variables;
}

OptionValue option_value(const OptionBinding& binding, Value value) {
  switch (binding.kind) {
    case ValueKind::flag:
      return value.flag();
    case ValueKind::number:
      return std::max(value.natural(), binding.least);
    case ValueKind::text:
      return binding.choices.empty() ? value.text() : value.one_of(binding.choices);
    case ValueKind::texts:
      return value.texts();
    case ValueKind::variables:
      break;
  }
  return variables(value);
}

void read_run_option(const RunOption& option, Value value, RunOptions& run) {
  const OptionValue given = option_value(option.binding, value);
  // Restating a flag's default does nothing, so that `cache_sim = false` cannot undo what a budget or `D1` turned on.
  if (option.binding.kind == ValueKind::flag && given == option.binding.read(default_run())) return;
  on_line_of(value, [&] { option.set(run, given, option.key); });
}

Keys benchmark_keys(Benchmark& benchmark) {
  const auto read_budgets = [&](Value table) {
    for (Value member : table.members()) {
      on_line_of(member, [&] { benchmark.require_event(member.key()); });
      benchmark.event_budgets.emplace(member.key(), member.limit());
    }
  };
  Keys keys{
      {"name", [&](Value value) { benchmark.name = value.text(); }},
      {"command", [&](Value value) { benchmark.run.command = command_words(value); }},
      {"prepare", [&](Value value) { benchmark.prepare = value.text(); }},
      {"cleanup", [&](Value value) { benchmark.cleanup = value.text(); }},
      {"artifacts", [&](Value value) { benchmark.artifacts = value.texts(); }},
      {"timeout", [&](Value value) { benchmark.run.timeout = value.duration(); }},
      {"max_increase", [&](Value value) { benchmark.max_increase = value.limit(); }},
      {"max_size_increase", [&](Value value) { benchmark.max_size_increase = value.limit(); }},
      {"budgets", read_budgets},
  };
  for (const RunOption& option : run_option_table()) {
    keys.push_back({std::string(option.key), [&](Value value) { read_run_option(option, value, benchmark.run); }});
  }
  return keys;
}

Keys project_keys(Config& config) {
  return {
      {"build", [&](Value value) { config.recipe.build = value.text(); }},
      {"build_timeout", [&](Value value) { config.recipe.build_timeout = value.duration(); }},
      {"incremental", [&](Value value) { config.recipe.incremental = value.flag(); }},
      {"toolchain", [&](Value value) { config.recipe.toolchain = value.text(); }},
      {"inputs", [&](Value value) { config.inputs = value.texts(); }},
  };
}

/// Where a key belongs that was found in the wrong table; empty for a key that no table has.
std::string proper_place(const std::string& key) {
  Config config;
  Benchmark benchmark;
  const auto is_among = [&](const Keys& keys) { return std::ranges::count(keys, key, &TomlValue::Key::name) != 0; };
  if (is_among(project_keys(config))) return "it belongs at the top of the file, before any [[table]]";
  if (is_among(benchmark_keys(benchmark))) return "it belongs in a [[benchmark]] table";
  return key == "point" ? "points belong in a file of their own, for `whittle history --series FILE`" : "";
}

/// Such a benchmark would otherwise be hermetic or not by the order of its keys.
void refuse_hermetic_keys_in_plain_benchmark(Value table, const RunOptions& run) {
  const std::vector<TomlValue> members = table.members();
  const auto hermetic = std::ranges::find(members, "hermetic", &TomlValue::key);
  if (hermetic == members.end() || hermetic->flag()) return;
  for (const char* flag : {"--seeds", "--schedule", "--cpus"}) {
    if (const RunOption& option = run_option(flag); option.is_set(run)) {
      throw hermetic->mistake(fmt::format("`{}` needs a hermetic benchmark; remove it, or this line", option.key));
    }
  }
}

void read_benchmarks(Value list, Config& config) {
  for (Value table : list.tables()) {
    Benchmark benchmark{.run = default_run()};
    table.read_keys(benchmark_keys(benchmark), proper_place);
    refuse_hermetic_keys_in_plain_benchmark(table, benchmark.run);
    if (benchmark.name.empty()) throw table.mistake(R"(this benchmark has no name; add name = "...")");
    if (benchmark.run.command.empty()) throw table.mistake(R"(this benchmark has no command; add command = "./app")");
    if (std::ranges::count(config.benchmark_names, benchmark.name) != 0) {
      throw table.mistake(fmt::format("an earlier benchmark is called \"{}\" too; rename one", benchmark.name));
    }
    config.benchmark_names.push_back(benchmark.name);
    config.benchmarks.push_back(std::move(benchmark));
  }
}

void read_points(Value list, Config& config) {
  std::set<std::string> labels;
  for (Value table : list.tables()) {
    SeriesPoint point;
    table.read_keys({{"label", [&](Value value) { point.label = value.text_or_number(); }},
                     {"date", [&](Value value) { point.date = value.date(); }},
                     {"note", [&](Value value) { point.note = value.text(); }},
                     {"env", [&](Value value) { point.environment = variables(value); }},
                     {"artifacts", [&](Value value) { point.artifacts = value.texts(); }}},
                    proper_place);
    if (point.label.empty()) throw table.mistake(R"(this point has no label; add label = "1.0")");
    if (!labels.insert(point.label).second) {
      throw table.mistake(fmt::format("an earlier point has the label \"{}\" too; change one", point.label));
    }
    config.points.push_back(std::move(point));
  }
}

Config read_config(const Path& file, bool is_series) {
  const TomlValue document = read_toml(file);
  Config config{
      .recipe = {.file = file, .root = std::filesystem::canonical(std::filesystem::absolute(file).parent_path())}};
  Keys keys = project_keys(config);
  keys.push_back({"benchmark", [&](Value list) { read_benchmarks(list, config); }});
  if (is_series) keys.push_back({"point", [&](Value list) { read_points(list, config); }});
  document.read_keys(keys, proper_place);
  if (config.benchmarks.empty()) {
    throw bad_input("{} has no benchmark; add a [[benchmark]] table with a name and a command", file.string());
  }
  return config;
}

}  // namespace

const std::vector<std::string>& event_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    all.reserve(event_table.size() + 1);
    for (const EventRow& event : event_table) all.emplace_back(event.name);
    all.emplace_back(peak_name);
    return all;
  }();
  return names;
}

void Benchmark::require_event(const std::string& event) {
  if (std::ranges::count(event_names(), event) == 0) {
    throw bad_input("there is no event {}; {}", event, suggestion(event, event_names()));
  }
  if (const std::string_view flag = option_for_event(event); !flag.empty()) run_option(flag).turn_on(run);
}

Benchmark SeriesPoint::laid_over(Benchmark benchmark) const {
  benchmark.run.environment = with_variables(benchmark.run.environment, environment);
  if (artifacts) benchmark.artifacts = *artifacts;
  return benchmark;
}

void Config::select(const std::vector<std::string>& names) {
  if (names.empty()) return;
  for (const std::string& name : names) {
    if (std::ranges::count(benchmark_names, name) != 0) continue;
    throw bad_input("{} has no benchmark called {}; {}", file().string(), name, suggestion(name, benchmark_names));
  }
  std::erase_if(benchmarks, [&](const Benchmark& benchmark) { return std::ranges::count(names, benchmark.name) == 0; });
}

Config read_project_config() {
  const std::optional<Path> folder = find_project_folder();
  if (!folder) throw bad_input("there is no whittle.toml in or above this folder; `whittle init` starts one");
  return read_config((*folder / config_file_name).lexically_proximate(std::filesystem::current_path()), false);
}

Config read_series_config(const Path& file) {
  Config config = read_config(file, true);
  if (config.points.empty()) {
    throw bad_input("{} has no points; add a [[point]] table with a label and an env for each build", file.string());
  }
  return config;
}

}  // namespace whittle
