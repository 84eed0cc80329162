#include "project/config/config.h"

#include <fnmatch.h>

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
  const Environment defaults = run.environment;
  on_line_of(value, [&] { option.set(run, given, option.key); });
  if (option.binding.kind == ValueKind::variables && !defaults.empty()) {
    run.environment = with_variables(defaults, run.environment);
  }
}

Keys benchmark_keys(Benchmark& benchmark) {
  const auto read_budgets = [&](Value table) {
    for (Value member : table.members()) {
      on_line_of(member, [&] { benchmark.require_event(member.key()); });
      benchmark.event_budgets.insert_or_assign(member.key(), member.limit());
    }
  };
  const auto read_case_budgets = [&](Value table) {
    for (Value member : table.members()) benchmark.case_budgets.insert_or_assign(member.key(), member.limit());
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
      {"cases", [&](Value value) { benchmark.has_cases = value.flag(); }},
      {"case_budgets", read_case_budgets},
      {"same_output", [&](Value value) { benchmark.same_output = value.flag(); }},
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
  if (is_among(benchmark_keys(benchmark))) return "it belongs in a [[benchmark]] table, or in [defaults]";
  return key == "point" ? "points belong in a file of their own, for `whittle history --series FILE`" : "";
}

const TomlValue* member_named(const std::vector<TomlValue>& members, std::string_view key) {
  const auto found = std::ranges::find(members, key, &TomlValue::key);
  return found == members.end() ? nullptr : &*found;
}

constexpr std::array<std::string_view, 5> hermetic_flags{"--harness", "--seeds", "--schedule", "--cpus", "--scatter"};

/// Such a benchmark would otherwise be hermetic or not by the order of its keys.
void refuse_hermetic_keys_in_plain_benchmark(const std::vector<TomlValue>& members, const RunOptions& run) {
  const TomlValue* const hermetic = member_named(members, "hermetic");
  if (hermetic == nullptr || hermetic->flag()) return;
  for (const std::string_view flag : hermetic_flags) {
    if (const RunOption& option = run_option(flag); option.is_set(run)) {
      throw hermetic->mistake(fmt::format("`{}` needs a hermetic benchmark; remove it, or this line", option.key));
    }
  }
}

/// A benchmark's own key replaces the default, but for tables, whose members are laid over the default's.
std::vector<TomlValue> with_defaults(const std::vector<TomlValue>& own, std::vector<TomlValue> members) {
  const TomlValue* const hermetic = member_named(own, "hermetic");
  const bool is_plain = hermetic != nullptr && !hermetic->flag();
  std::erase_if(members, [&](Value member) {
    const std::string& key = member.key();
    const bool is_table = key == "env" || key == "budgets" || key == "case_budgets";
    return (!is_table && member_named(own, key) != nullptr) ||
           (is_plain && std::ranges::count(hermetic_flags, "--" + key) != 0);
  });
  members.insert(members.end(), own.begin(), own.end());
  return members;
}

Benchmark read_benchmark(const std::vector<TomlValue>& members) {
  Benchmark benchmark{.run = default_run()};
  const Keys keys = benchmark_keys(benchmark);
  for (Value member : members) member.read_as_key(keys, proper_place);
  refuse_hermetic_keys_in_plain_benchmark(members, benchmark.run);
  if (benchmark.run.settings.harness == protocol::Harness::none) return benchmark;
  benchmark.has_cases = true;
  if (benchmark.same_output == true) {
    throw member_named(members, "same_output")
        ->mistake("a harness prints times, which differ after any change; set same_output = false for it");
  }
  return benchmark;
}

std::vector<TomlValue> read_defaults(Value document) {
  const std::vector<TomlValue> top = document.members();
  const TomlValue* const table = member_named(top, "defaults");
  std::vector<TomlValue> defaults = table == nullptr ? std::vector<TomlValue>() : table->members();
  if (const TomlValue* name = member_named(defaults, "name")) {
    throw name->mistake("each benchmark needs a name of its own; move `name` to a [[benchmark]] table");
  }
  read_benchmark(defaults);  // A mistake is one even where every benchmark replaces it.
  return defaults;
}

void read_benchmarks(Value list, const std::vector<TomlValue>& defaults, Config& config) {
  std::set<std::string> names;
  for (Value table : list.tables()) {
    const std::vector<TomlValue> own = table.members();
    Benchmark benchmark = read_benchmark(with_defaults(own, defaults));
    if (benchmark.name.empty()) throw table.mistake(R"(this benchmark has no name; add name = "...")");
    if (benchmark.run.command.empty()) throw table.mistake(R"(this benchmark has no command; add command = "./app")");
    if (const TomlValue* budgets = member_named(own, "case_budgets"); budgets != nullptr && !benchmark.has_cases) {
      throw budgets->mistake("`case_budgets` does nothing unless cases are judged; add cases = true");
    }
    if (!names.insert(benchmark.name).second) {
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

Config config_from(Value document, bool is_series) {
  Config config;
  const std::vector<TomlValue> defaults = read_defaults(document);
  Keys keys = project_keys(config);
  keys.push_back({"defaults", [](Value /*read_already*/) {}});
  keys.push_back({"benchmark", [&](Value list) { read_benchmarks(list, defaults, config); }});
  if (is_series) keys.push_back({"point", [&](Value list) { read_points(list, config); }});
  document.read_keys(keys, proper_place);
  return config;
}

Config read_config(const Path& file, bool is_series) {
  Config config = config_from(read_toml(file), is_series);
  config.recipe.file = file;
  config.recipe.root = std::filesystem::canonical(std::filesystem::absolute(file).parent_path());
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

Limit Benchmark::max_increase_of(const std::string& case_name) const {
  if (const auto own = case_budgets.find(case_name); own != case_budgets.end()) return own->second;
  Limit limit = max_increase;
  size_t longest = 0;
  for (const auto& [pattern, patterns_limit] : case_budgets) {
    if (pattern.size() <= longest || !fits_pattern(case_name, pattern)) continue;
    limit = patterns_limit;
    longest = pattern.size();
  }
  return limit;
}

bool fits_pattern(const std::string& name, const std::string& pattern) {
  return name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

void Config::select(const std::vector<std::string>& patterns) {
  if (patterns.empty()) return;
  std::set<std::string> chosen;
  for (const std::string& pattern : patterns) {
    const bool is_a_name = std::ranges::count(benchmark_names, pattern) != 0;
    const auto is_picked = [&](const std::string& name) {
      return is_a_name ? name == pattern : fits_pattern(name, pattern);
    };
    if (std::ranges::none_of(benchmark_names, is_picked)) {
      throw bad_input("{} has no benchmark called {}; {}", file().string(), pattern,
                      suggestion(pattern, benchmark_names));
    }
    std::ranges::copy_if(benchmark_names, std::inserter(chosen, chosen.end()), is_picked);
  }
  std::erase_if(benchmarks, [&](const Benchmark& benchmark) { return !chosen.contains(benchmark.name); });
}

std::optional<Config> parse_config(const std::string& text) {
  try {
    return config_from(parse_toml(text, config_file_name), false);
  } catch (const Error&) {
    return std::nullopt;
  }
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
