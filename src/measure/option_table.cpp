#include "measure/option_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/invariant.h"
#include "measure/cache_geometry.h"
#include "profile/source_finder.h"

namespace whittle {
namespace {

using protocol::Schedule;
using protocol::Settings;

/// `cpuid` can describe no more cores in one package, and their affinity mask is one word.
constexpr uint32_t max_cpus = 64;
/// Half of their profiles are in memory at once.
constexpr uint32_t max_seeds = 100;
/// Catch2 counts them in an `int`.
constexpr uint32_t max_iterations = 1'000'000'000;

std::vector<std::string> cpu_model_names() {
  std::vector<std::string> names;
  names.reserve(protocol::cpu_models.size());
  for (const protocol::CpuModelRow& model : protocol::cpu_models) names.emplace_back(model.name);
  return names;
}

RunOption cache_row(std::string_view flag, std::string_view cache, protocol::CacheGeometry Settings::* geometry) {
  return {.flag = flag,
          .key = flag.substr(2),
          .value_name = "SIZE,WAYS,LINE",
          .help = fmt::format("{} (default {}); implies --cache-sim", cache, geometry_text(Settings().*geometry)),
          .binding = bind_cache(geometry),
          .shaping = Shaping::cache_model,
          .engines = Engines::both,
          .implies = "--cache-sim"};
}

OptionBinding bind_source_map() {
  OptionBinding binding = bind_texts(&RunOptions::source_map);
  binding.write = [write = binding.write](RunOptions& options, const OptionValue& value, std::string_view name) {
    check_source_map(std::get<std::vector<std::string>>(value), name);
    write(options, value, name);
  };
  return binding;
}

OptionBinding bind_schedule() {
  OptionBinding binding = bind_choice<Schedule, Schedule>(&Settings::schedule, {"free", "turns", "eager"});
  binding.write = [write = binding.write](RunOptions& options, const OptionValue& value, std::string_view name) {
    write(options, value, name);
    options.has_schedule = true;
  };
  return binding;
}

OptionBinding bind_harness() {
  using protocol::Harness;
  using protocol::harness_names;
  OptionBinding binding =
      bind_choice<Harness, Harness>(&Settings::harness, {harness_names.begin(), harness_names.end()});
  binding.write = [write = binding.write](RunOptions& options, const OptionValue& value, std::string_view name) {
    write(options, value, name);
    if (options.settings.harness != Harness::none && !options.has_schedule) options.settings.schedule = Schedule::turns;
  };
  return binding;
}

/// The order of the rows that shape the count is part of every stored result's key. A new row may go anywhere, but
/// these must keep their order.
std::vector<RunOption> make_table() {
  return {
      {.flag = "--hermetic",
       .key = "hermetic",
       .help = "Clean environment, seeded randomness and virtual time",
       .binding = bind_flag(&Settings::hermetic),
       .engines = Engines::both,
       .cachegrind_caveat = "under Cachegrind a hermetic run gets the clean environment, but real time and "
                            "randomness, so counts may vary"},
      {.flag = "--seed",
       .key = "seed",
       .value_name = "N",
       .help = "Seed for --hermetic (default 0)",
       .binding = bind_number(&Settings::seed),
       .needs = "--hermetic"},
      {.flag = "--seeds",
       .key = "seeds",
       .value_name = "N",
       .help = "Run under N seeds; give the median and what varies",
       .binding = bind_number_in_range(&RunOptions::seeds, 1, max_seeds),
       .needs = "--hermetic"},
      {.flag = "--schedule",
       .key = "schedule",
       .value_name = "SCHEDULE",
       .help = "How threads share time (default free); the others imply --hermetic",
       .binding = bind_schedule(),
       .implies = "--hermetic",
       .default_implies_nothing = true},
      {.flag = "--scatter",
       .key = "scatter",
       .help = "Let the seed choose where code, heap and stack lie",
       .binding = bind_flag(&Settings::scatter),
       .needs = "--hermetic"},
      {.flag = "--cpus",
       .key = "cpus",
       .value_name = "N",
       .help = "Processors that a hermetic program sees (default 1)",
       .binding = bind_number_in_range(&Settings::cpus, 1, max_cpus),
       .needs = "--hermetic"},
      {.flag = "--env",
       .key = "env",
       .value_name = "NAME=VALUE",
       .help = "Set a variable; NAME alone passes yours on",
       .binding = bind_variables(&RunOptions::environment),
       .shaping = Shaping::own_field,
       .engines = Engines::both},
      {.flag = "--cpu",
       .key = "cpu",
       .value_name = "MODEL",
       .help = fmt::format("The CPU that the program sees (default {})", row_of(protocol::default_cpu_model).name),
       .binding = bind_choice<protocol::CpuModel>(&RunOptions::cpu, cpu_model_names()),
       .shaping = Shaping::own_field},
      {.flag = "--harness",
       .key = "harness",
       .value_name = "HARNESS",
       .help = "The command is a benchmark suite; count each of its benchmarks",
       .binding = bind_harness(),
       .implies = "--hermetic",
       .default_implies_nothing = true},
      {.flag = "--iterations",
       .key = "iterations",
       .value_name = "N",
       .help = fmt::format("Iterations of each benchmark of a harness (default {})", Settings().iterations),
       .binding = bind_number_in_range(&Settings::iterations, 1, max_iterations),
       .needs = "--harness"},
      {.flag = "--only-case",
       .key = "only_case",
       .value_name = "NAME",
       .help = "Run the whole suite, but count only this benchmark",
       .binding = bind_text(&RunOptions::only_case),
       .needs = "--harness"},
      {.flag = "--region",
       .key = "region",
       .value_name = "FUNCTION",
       .help = "Count only inside this function and what it calls (* and ? match)",
       .binding = bind_texts(&RunOptions::region_functions)},
      {.flag = "--wait-for-start",
       .key = "wait_for_start",
       .help = "Count nothing until the program asks to start",
       .binding = bind_flag(&Settings::wait_for_start)},
      {.flag = "--process",
       .key = "process",
       .value_name = "NAME",
       .help = "Count only the processes of this name",
       .binding = bind_text(&RunOptions::process)},
      {.flag = "--repeat",
       .key = "repeat",
       .value_name = "N",
       .help = "Run N times and name what varies",
       .binding = bind_number(&RunOptions::repeat, 1),
       .shaping = Shaping::none,
       .engines = Engines::both},
      {.flag = "--script-functions",
       .key = "script_functions",
       .help = "Name the functions of Python, node and Java; implies --calls",
       .binding = bind_flag(&Settings::script_functions),
       .implies = "--calls"},
      {.flag = "--calls", .key = "calls", .help = "Record the call graph", .binding = bind_flag(&Settings::calls)},
      {.flag = "--heap",
       .key = "heap",
       .help = "Count allocations, the peak, and the sizes of copies",
       .binding = bind_flag(&Settings::heap)},
      {.flag = "--string-work",
       .key = "string_work",
       .help = "Charge string and memory routines by their inputs alone",
       .binding = bind_flag(&Settings::string_work)},
      {.flag = "--cache-sim",
       .key = "cache_sim",
       .help = "Simulate the caches",
       .binding = bind_flag(&Settings::cache_sim),
       .shaping = Shaping::cache_model,
       .engines = Engines::both},
      cache_row("--I1", "Instruction cache", &Settings::i1),
      cache_row("--D1", "Data cache", &Settings::d1),
      cache_row("--LL", "Last-level cache", &Settings::ll),
      {.flag = "--branch-sim",
       .key = "branch_sim",
       .help = "Simulate branch prediction",
       .binding = bind_flag(&Settings::branch_sim),
       .engines = Engines::both},
      {.flag = "--engine",
       .key = "engine",
       .value_name = "ENGINE",
       .help = "What counts (default native on x86-64)",
       .binding = bind_choice<Engine>(&RunOptions::engine, {"native", "cachegrind"}),
       .shaping = Shaping::own_field,
       .engines = Engines::both},
      {.flag = "--no-source",
       .key = "no_source",
       .help = "Keep source text out of the profile",
       .binding = bind_flag(&RunOptions::no_source),
       .shaping = Shaping::own_field,
       .engines = Engines::both},
      {.flag = "--source-map",
       .key = "source_map",
       .value_name = "OLD=NEW",
       .help = "Read the source that was compiled in OLD from NEW",
       .binding = bind_source_map(),
       .shaping = Shaping::none,
       .engines = Engines::both},
  };
}

std::vector<const RunOption*> rows_in_order_of_record() {
  std::vector<const RunOption*> rows;
  for (const RunOption& row : run_option_table()) rows.push_back(&row);
  std::ranges::stable_sort(rows, {}, &RunOption::shaping);
  return rows;
}

void append_as_typed(std::vector<std::string>& words, std::string_view flag, const OptionValue& value) {
  if (const auto* const is_on = std::get_if<bool>(&value)) {
    if (*is_on) words.emplace_back(flag);
  } else if (const auto* const number = std::get_if<uint64_t>(&value)) {
    words.push_back(fmt::format("{}={}", flag, *number));
  } else if (const auto* const text = std::get_if<std::string>(&value)) {
    words.push_back(fmt::format("{}={}", flag, *text));
  } else {
    for (const std::string& each : std::get<std::vector<std::string>>(value)) append_as_typed(words, flag, each);
  }
}

}  // namespace

bool RunOption::is_set(const RunOptions& options) const {
  static const RunOptions defaults;
  return binding.read(options) != binding.read(defaults);
}

void RunOption::set(RunOptions& options, const OptionValue& value, std::string_view name) const {
  binding.write(options, value, name);
  if (default_implies_nothing && !is_set(options)) return;
  if (!implies.empty()) run_option(implies).turn_on(options);
}

const std::vector<RunOption>& run_option_table() {
  static const std::vector<RunOption> table = make_table();
  return table;
}

const RunOption& run_option(std::string_view flag) {
  const auto row = std::ranges::find(run_option_table(), flag, &RunOption::flag);
  if (row == run_option_table().end()) invariant_broken(fmt::format("{} is in the table of run options", flag));
  return *row;
}

std::vector<std::string> shaping_options(const RunOptions& options) {
  std::vector<std::string> words;
  for (const RunOption* row : rows_in_order_of_record()) {
    const bool is_recorded = (row->shaping == Shaping::recorded && row->is_set(options)) ||
                             (row->shaping == Shaping::cache_model && options.settings.cache_sim);
    if (is_recorded) append_as_typed(words, row->flag, row->binding.read(options));
  }
  return words;
}

std::vector<const RunOption*> options_that_are_set(const RunOptions& options) {
  std::vector<const RunOption*> rows = rows_in_order_of_record();
  std::erase_if(rows, [&](const RunOption* row) { return !row->is_set(options); });
  return rows;
}

}  // namespace whittle
