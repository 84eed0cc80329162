#include "measure/harnesses/cargo_bench.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

bool takes_value(std::string_view option) {
  constexpr auto options = std::to_array<std::string_view>(
      {"--bench", "--bin", "--color", "--config", "--example", "--exclude", "--features", "--jobs", "--manifest-path",
       "--package", "--profile", "--target", "--target-dir", "--test", "-F", "-Z", "-j", "-p"});
  return std::ranges::find(options, option) != options.end();
}

/// Of the words after `cargo`, those that are no option, value of one or toolchain: the subcommand, and then a filter.
Words operands_of(std::span<const std::string> words) {
  Words operands;
  for (size_t at = 0; at < words.size(); at += takes_value(words[at]) ? 2 : 1) {
    if (!words[at].starts_with('-') && !words[at].starts_with('+')) operands.push_back(words[at]);
  }
  return operands;
}

std::vector<CargoBench::Program> programs_in(const std::string& messages) {
  std::vector<CargoBench::Program> programs;
  for (const std::string& line : Words(absl::StrSplit(messages, '\n'))) {
    const auto message = nlohmann::json::parse(line, nullptr, false);
    const auto has_text = [&](const char* key) { return message.contains(key) && message[key].is_string(); };
    if (!has_text("executable") || !has_text("manifest_path")) continue;
    if (message.value("/profile/test"_json_pointer, nlohmann::json()) != true) continue;
    programs.push_back(
        {message["executable"].get<std::string>(), Path(message["manifest_path"].get<std::string>()).parent_path()});
  }
  // Cargo names them as their builds end.
  std::ranges::sort(programs, {}, &CargoBench::Program::file);
  return programs;
}

/// The program copies its arguments to its heap, so their length must not depend on where the checkout is.
Words command_of(const CargoBench::Program& program, const Words& arguments) {
  Words command{"." / fs::proximate(program.file, program.package)};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

}  // namespace

std::optional<CargoBench> build_cargo_bench(const RunOptions& options) {
  if (Path(options.command.front()).filename() != "cargo") return std::nullopt;
  const auto dashes = std::ranges::find(options.command, "--");
  Words build(options.command.begin(), dashes);
  const Words operands = operands_of(std::span(build).subspan(1));
  if (operands.empty() || operands.front() != "bench") return std::nullopt;

  build.front() = fs::absolute(options.directory / options.executable);
  build.insert(build.end(), {"--no-run", "--message-format=json-render-diagnostics"});
  Words variables = options.environment;
  std::erase_if(variables, [](const std::string& each) { return each.find('=') == std::string::npos; });
  const ProcessResult built = run_process(build, {.directory = options.directory,
                                                  .environment = with_variables(current_environment(), variables),
                                                  .errors = options.errors});
  if (!built.succeeded()) throw uncountable("Cargo could not build the benchmarks; check `cargo bench --no-run`");

  CargoBench bench{programs_in(built.output), Words(operands.begin() + 1, operands.end())};
  if (dashes != options.command.end()) bench.arguments.insert(bench.arguments.end(), dashes + 1, options.command.end());
  return bench;
}

void run_in_place_of_cargo(const CargoBench& bench, RunOptions& options, Environment& environment) {
  const CargoBench::Program& first = bench.programs.front();
  if (bench.programs.size() == 1 && fs::equivalent(first.package, options.directory / ".")) {
    options.command = command_of(first, bench.arguments);
    environment = with_variables(environment, {"CARGO_MANIFEST_DIR=" + first.package.string()});
  } else {
    Words steps;
    for (const CargoBench::Program& program : bench.programs) {
      steps.push_back(fmt::format("cd {0} && CARGO_MANIFEST_DIR={0} {1}", shell_quoted({program.package}),
                                  shell_quoted(command_of(program, bench.arguments))));
    }
    options.command = {"/bin/sh", "-c", absl::StrJoin(steps, " && ")};
  }
  options.executable = options.command.front();
}

}  // namespace whittle
