#include "measure/harnesses/harness_command.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "engine/harnesses/harness.h"
#include "measure/harnesses/cargo_bench.h"
#include "measure/harnesses/go_test_command.h"
#include "measure/harnesses/pytest_command.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/naming/object_symbols.h"

namespace whittle {
namespace {

using harnesses::Description;
using protocol::Harness;

/// In the order in which `auto` prefers them.
std::vector<Harness> harnesses_in(const Path& program) {
  std::optional<ElfFile> file = ElfFile::open(program);
  if (!file) return {};
  ObjectSymbols object(std::move(*file));
  const std::vector<ElfSymbol> symbols = best_elf_symbols(object.file(), object.debug_file());
  const auto shows = [&](std::string_view sign) {
    return std::ranges::any_of(
        symbols, [&](const ElfSymbol& symbol) { return symbol.name.find(sign) != std::string_view::npos; });
  };
  std::vector<Harness> found;
  for (const Description* each : harnesses::descriptions()) {
    if (std::ranges::any_of(each->signs, shows)) found.push_back(each->harness);
  }
  return found;
}

void add_variables(const Description& harness, const RunOptions& options, Environment& environment) {
  std::vector<std::string> added;
  for (const std::string_view variable : harness.environment) {
    const auto name_of = [](std::string_view each) { return each.substr(0, each.find('=')); };
    if (std::ranges::count(options.environment, name_of(variable), name_of) == 0) added.emplace_back(variable);
  }
  environment = with_variables(environment, added);
}

/// Puts criterion's own programs in the place of `cargo bench`.
void follow_cargo_bench(RunOptions& options, Environment& environment) {
  std::optional<CargoBench> bench = build_cargo_bench(options);
  if (!bench) return;
  std::erase_if(bench->programs, [](const CargoBench::Program& program) {
    return std::ranges::count(harnesses_in(program.file), Harness::criterion) == 0;
  });
  if (bench->programs.empty()) {
    throw uncountable(
        "`cargo bench` builds no program with criterion's symbols; check the targets, and if they are stripped, add "
        "--config profile.bench.strip=false");
  }
  const std::vector<std::string> added = harnesses::criterion.arguments(bench->arguments, options.settings.iterations);
  bench->arguments.insert(bench->arguments.begin(), added.begin(), added.end());
  run_in_place_of_cargo(*bench, options, environment);
  options.settings.harness = Harness::criterion;
}

}  // namespace

void prepare_for_harness(RunOptions& options, Environment& environment) {
  protocol::Settings& settings = options.settings;
  if (settings.harness == Harness::none) return;
  if (settings.wait_for_start) throw bad_input("--harness decides when to count; drop --wait-for-start");
  refuse_go_test(options.command);
  if (settings.harness == Harness::automatic || settings.harness == Harness::criterion)
    follow_cargo_bench(options, environment);
  if (settings.harness == Harness::automatic && runs_pytest(options.command))
    settings.harness = std::ranges::count(options.command, "--codspeed") != 0 ? Harness::codspeed : Harness::pytest;
  if (settings.harness == Harness::pytest) add_pytest_plug_in(environment);
  const std::vector<Harness> found = harnesses_in(options.directory / options.executable);
  if (settings.harness == Harness::automatic) {
    if (found.empty()) {
      throw uncountable(
          "--harness auto finds no harness in {}; run the suite's own program, with its symbols, or name one of {}",
          options.command.front(), fmt::join(std::span(protocol::harness_names).subspan(2), ", "));
    }
    settings.harness = found.front();
  }
  const Description& harness = harnesses::description_of(settings.harness);
  settings.poses_as_valgrind = settings.harness == Harness::codspeed;
  add_variables(harness, options, environment);
  if (harness.arguments == nullptr || std::ranges::count(found, settings.harness) == 0) return;
  const std::vector<std::string> added = harness.arguments(std::span(options.command).subspan(1), settings.iterations);
  options.command.insert(options.command.begin() + 1, added.begin(), added.end());
}

}  // namespace whittle
