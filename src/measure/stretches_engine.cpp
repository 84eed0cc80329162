#include "measure/stretches_engine.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/glob.h"
#include "engine/launcher/launcher.h"
#include "measure/engine_settings.h"
#include "measure/environment.h"
#include "measure/function_starts.h"
#include "symbols/elf/demangle.h"
#include "symbols/naming/find_function.h"
#include "symbols/naming/symboliser.h"

namespace whittle {
namespace {

/// Finds functions as Callgrind does: by the whole demangled name of a symbol, and blind to inlining.
class ToggleFinder : public launcher::FunctionFinder {
 public:
  /// `options` must name no regions, and must outlive this.
  ToggleFinder(const RunOptions& options, const std::vector<std::string>& globs)
      : for_calls_(options), globs_(globs), unmatched_(globs.begin(), globs.end()) {}

  std::vector<protocol::FunctionStart> functions_of(const std::string& path) override {
    using Start = protocol::FunctionStart;
    std::vector<Start> sorted = for_calls_.functions_of(path);
    const std::set<FileAddress> toggles = toggles_in(path);
    if (toggles.empty()) return sorted;
    if (!entries_named(path, [](std::string_view symbol) { return symbol == "runtime.newstack"; }).empty()) {
      throw uncountable("--toggle-collect is for threads, and {} is Go; use `whittle run --region`", path);
    }

    std::map<FileAddress, Start> starts;
    for (const Start& start : sorted) starts[start.address] = start;
    for (const FileAddress address : toggles) starts[address] = {address, Start::function | Start::region};
    // Nameless code may follow such a function, and a jump from there is no loop. A start with no role marks the end.
    for (const FunctionEntry& entry : function_entries(path)) {
      if (toggles.contains(entry.address)) starts.insert({entry.end, {entry.end}});
    }
    sorted.clear();
    for (const auto& [address, start] : starts) sorted.push_back(start);
    return sorted;
  }

  void file_is_out_of_sight(const std::string& path) override { for_calls_.file_is_out_of_sight(path); }

  void add_warnings(std::vector<std::string>& warnings) const {
    for (const std::string& warning : for_calls_.warnings()) warnings.push_back(warning);
    for (const std::string& glob : unmatched_) {
      warnings.push_back(fmt::format(
          "--toggle-collect={} matches no function; it must match the whole name, with any parameters, of one that "
          "is not inlined",
          glob));
    }
  }

 private:
  bool toggles(std::string_view symbol) {
    const std::string name = demangled(symbol.substr(0, symbol.find('@')));
    const auto matches = [&](const std::string& glob) { return matches_glob(glob, name); };
    std::erase_if(unmatched_, matches);
    return std::ranges::any_of(globs_, matches);
  }

  std::set<FileAddress> toggles_in(const std::string& path) {
    std::set<FileAddress> addresses;
    if (globs_.empty()) return addresses;
    for (const NamedEntry& entry : entries_named(path, [this](std::string_view symbol) { return toggles(symbol); })) {
      if (!entry.is_indirect) addresses.insert(entry.address);
    }
    return addresses;
  }

  FunctionStarts for_calls_;
  std::vector<std::string> globs_;
  std::set<std::string> unmatched_;
};

}  // namespace

StretchedRun measure_stretches(const RunOptions& options, const protocol::ValgrindSettings& valgrind) {
  const PreparedCommand prepared = prepare_command(options);
  const RunOptions without_toggles{.settings = options.settings};
  ToggleFinder functions(without_toggles, options.region_functions);
  // The runtime needs only to know that there are such functions, so the globs may be of any length.
  RunOptions for_runtime = without_toggles;
  if (!options.region_functions.empty()) for_runtime.region_functions = {"*"};
  Symboliser symboliser({}, prepared.executable, false);
  EngineRun run = launcher::run({.settings = settings_for(for_runtime),
                                 .valgrind = valgrind,
                                 .command = options.command,
                                 .executable = prepared.executable,
                                 .environment = prepared.environment},
                                functions);
  std::vector<std::string> warnings = run.profile.warnings;
  functions.add_warnings(warnings);
  symboliser.finish(run.profile, run.generated_symbols, std::move(run.held_files));
  run.profile.warnings = std::move(warnings);
  return {std::move(run.profile), std::move(run.programs)};
}

}  // namespace whittle
