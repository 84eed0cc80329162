// A short run that spends much of itself in mapping shared libraries and binding their symbols.

#include "analysis/advice/rules/rules.h"

namespace whittle {
namespace {

bool is_loaders(const Profile& profile, const Function& function) {
  // Finding a thread's variables is work that goes on throughout the run.
  if (function.name.find("tls_get_addr") != std::string::npos) return false;
  if (function.object != no_index) return object_name(profile.objects[function.object]).starts_with("ld-linux");
  // A Cachegrind file names no objects.
  return function.name.starts_with("_dl_") || function.name == "do_lookup_x" || function.name == "check_match";
}

/// Where a script also starts the system's tools, only this share of the loading can be for the user's programs.
double share_of_own_starts(const Reading& reading) {
  const Profile& profile = reading.profile;
  Count all = 0;
  Count own = 0;
  std::vector<bool> is_own(profile.objects.size());
  for (const CodeSymbol& symbol : reading.code.symbols()) {
    const Index object = profile.functions[symbol.function].object;
    if (object != no_index && reading.code.is_own(symbol)) is_own[object] = true;
  }
  for (const Process& process : profile.processes) {
    const bool is_forked = process.parent != no_index && profile.processes[process.parent].pid != process.pid &&
                           profile.processes[process.parent].command == process.command;
    if (is_forked) continue;
    ++all;
    for (Index object = 0; object < is_own.size(); ++object) {
      if (is_own[object] && object_name(profile.objects[object]) == process.name) ++own;
    }
  }
  return all <= 1 ? 1 : std::min(mean_of(own, all), 1.0);
}

}  // namespace

Findings dynamic_loader(const Reading& reading) {
  constexpr Count longest_run = 20;  // In multiples of the loader's cost.
  const Profile& profile = reading.profile;
  const Code& code = reading.code;
  Count cost = 0;
  const CodeSymbol* main = nullptr;
  for (const CodeSymbol& symbol : code.symbols()) {
    if (is_loaders(profile, profile.functions[symbol.function])) cost += symbol.cost;
    if (code.is_own(symbol) && (main == nullptr || code.name_of(symbol) == "main")) main = &symbol;
  }
  const double share = share_of_own_starts(reading);
  if (main == nullptr || times(cost, share) * longest_run < code.total()) return {};

  const Count libraries = std::ranges::count_if(profile.objects, [](const Object& object) {
    return object.path.starts_with('/') && object_name(object).find(".so") != std::string_view::npos &&
           !object_name(object).starts_with("ld-");
  });
  const std::string what =
      libraries == 0 ? "" : fmt::format(", for {} shared {}", libraries, libraries == 1 ? "library" : "libraries");
  return {{.place = code.definition_of(*main),
           .at_most = times(cost, share),
           .is_estimate = share != 1,
           .evidence = fmt::format("The dynamic loader runs {}{}.", counted(cost, "instruction"), what),
           .advice = "Link with -static, or drop the libraries that are not needed, or do more in one run.",
           .counts = {{"instructions", cost}, {"libraries", libraries}}}};
}

}  // namespace whittle
