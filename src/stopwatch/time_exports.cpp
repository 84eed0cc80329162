#include "stopwatch/time_exports.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "output/escaping.h"
#include "output/json_writer.h"
#include "stopwatch/statistics.h"

namespace whittle::stopwatch {
namespace {

/// Tells a program that the times are CPU times, although they have the names of wall times.
constexpr std::string_view shared_core_method = "shared-core";

/// hyperfine's summary of a command, in its order and in seconds.
std::vector<std::pair<std::string_view, std::optional<double>>> time_summary(const CommandTimes& command) {
  const std::vector<double> times = command.reported_seconds();
  return {{"mean", mean(times)},
          {"stddev", standard_deviation(times)},
          {"median", median(times)},
          {"user", mean(command.series(&Usage::user_seconds))},
          {"system", mean(command.series(&Usage::system_seconds))},
          {"min", std::ranges::min(times)},
          {"max", std::ranges::max(times)}};
}

void write_timed_command(JsonWriter& json, const CommandTimes& command) {
  json.field("command", command.name);
  for (const auto& [name, seconds] : time_summary(command)) json.field(name, seconds);
  json.field("times", command.reported_seconds());
  if (command.shared_core()) json.field("trial_times", command.trial_seconds);
  json.key("exit_codes").array([&] {
    for (const TimedRun& run : command.runs) json.value(run.ending.status);
  });
  if (!command.parameters.empty()) {
    json.key("parameters").object([&] {
      for (const auto& [name, value] : command.parameters) json.field(name, value);
    });
  }
  const auto each_run = [&](std::string_view name, auto field) {
    const std::vector<double> counts = command.series(field);
    if (counts.empty()) {
      json.field(name, nullptr);
      return;
    }
    json.key(name).array([&] {
      for (const double count : counts) json.value(std::llround(count));
    });
  };
  each_run("memory_usage_byte", &Usage::peak_memory_bytes);
  each_run("minor_faults", &Usage::minor_faults);
  each_run("major_faults", &Usage::major_faults);
  each_run("voluntary_switches", &Usage::voluntary_switches);
  each_run("involuntary_switches", &Usage::involuntary_switches);
  each_run("read_bytes", &Usage::read_bytes);
  each_run("written_bytes", &Usage::written_bytes);
  each_run("storage_read_bytes", &Usage::storage_read_bytes);
  each_run("storage_written_bytes", &Usage::storage_written_bytes);
  each_run("cycles", &Usage::cycles);
  each_run("instructions", &Usage::instructions);
  each_run("cache_misses", &Usage::cache_misses);
  each_run("branch_misses", &Usage::branch_misses);
}

void write_time_comparison(JsonWriter& json, const Session& session, size_t index) {
  const SpeedComparison& comparison = session.comparisons[index];
  json.field("command", session.commands[index + 1].name);
  json.field("baseline", session.commands.front().name);
  json.field("ratio", comparison.ratio);
  json.field("low", comparison.low);
  json.field("high", comparison.high);
  json.field("verdict", name_of(comparison.verdict));
  json.field("detectable_change", comparison.detectable_change);
}

void write_sessions(JsonWriter& json, std::span<const Session> sessions) {
  json.key("results").array([&] {
    for (const Session& session : sessions) {
      for (const CommandTimes& command : session.commands) json.object([&] { write_timed_command(json, command); });
    }
  });
  json.key("comparisons").array([&] {
    for (const Session& session : sessions) {
      for (size_t index = 0; index < session.comparisons.size(); ++index) {
        json.object([&] { write_time_comparison(json, session, index); });
      }
    }
  });
}

std::string relative_cells(const SpeedComparison& comparison) {
  return fmt::format("{:.3f} ({:.3f} to {:.3f}) | {}", comparison.ratio, comparison.low, comparison.high,
                     name_of(comparison.verdict));
}

}  // namespace

std::string time_json(std::span<const Session> sessions, const std::vector<std::string>& warnings) {
  return json_report(warnings, [&](JsonWriter& json) {
    write_sessions(json, sessions);
    json.field("hardware_counters", sessions.front().counters_note.empty());
    if (sessions.front().shared_core()) json.field("method", shared_core_method);
    if (sessions.front().benchmark.empty()) return;
    json.key("benchmarks").objects(sessions, [&](const Session& session) {
      json.field("name", session.benchmark);
      write_sessions(json, {&session, 1});
    });
  });
}

std::string time_csv(std::span<const Session> sessions) {
  std::string text = "command";
  for (const auto& [name, seconds] : time_summary(sessions.front().commands.front())) text += fmt::format(",{}", name);
  // A reference command comes first and has no parameters, so the last one names the columns.
  const Parameters& columns = sessions.front().commands.back().parameters;
  for (const auto& [name, value] : columns) text += ',' + csv_field("parameter_" + name);
  if (sessions.front().shared_core()) text += ",method";
  for (const Session& session : sessions) {
    for (const CommandTimes& command : session.commands) {
      text += '\n' + csv_field(command.name);
      for (const auto& [name, seconds] : time_summary(command)) text += fmt::format(",{}", seconds.value_or(0));
      for (const auto& [name, value] : command.parameters) text += ',' + csv_field(value);
      text.append(columns.size() - command.parameters.size(), ',');
      if (session.shared_core()) text += fmt::format(",{}", shared_core_method);
    }
  }
  return text + '\n';
}

std::string time_markdown(std::span<const Session> sessions, std::optional<TimeUnit> unit) {
  if (!unit) unit = fitting_unit(median(sessions.front().commands.front().reported_seconds()));
  std::string text = fmt::format(
      "| Command | Mean {1}[{0}] | Min {1}[{0}] | Max {1}[{0}] | Relative (95% interval) | Verdict |\n"
      "|:---|---:|---:|---:|---:|:---|\n",
      unit->symbol, sessions.front().shared_core() ? "CPU " : "");
  for (const Session& session : sessions) {
    for (size_t index = 0; index < session.commands.size(); ++index) {
      std::vector<double> times = session.commands[index].reported_seconds();
      for (double& time : times) time /= unit->seconds;
      text += fmt::format("| {} | {:.3f} ± {:.3f} | {:.3f} | {:.3f} | {} |\n",
                          markdown_code(session.commands[index].name), mean(times),
                          standard_deviation(times).value_or(0), std::ranges::min(times), std::ranges::max(times),
                          index == 0 ? "1 | baseline" : relative_cells(session.comparisons[index - 1]));
    }
  }
  return text;
}

}  // namespace whittle::stopwatch
