#include "measure/engine_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"

namespace whittle {
namespace {

using protocol::optimisation_names;

protocol::CpuModel cpu_named(std::string_view name) {
  if (name.empty()) return protocol::default_cpu_model;
  if (const auto model = protocol::cpu_model_named(name)) return *model;
  throw bad_input("--cpu {} is unknown; choose one of {}", name,
                  fmt::join(protocol::cpu_models | std::views::transform(&protocol::CpuModelRow::name), ", "));
}

uint32_t disabled_optimisations() {
  const char* const list = std::getenv("WHITTLE_DISABLE");
  uint32_t disabled = 0;
  for (const auto part : std::string_view(list == nullptr ? "" : list) | std::views::split(',')) {
    const std::string_view name(part.begin(), part.end());
    const auto* const found = std::ranges::find(optimisation_names, name);
    if (found == optimisation_names.end() && name != "all") {
      throw bad_input("WHITTLE_DISABLE names {}; choose from all, {}", name, fmt::join(optimisation_names, ", "));
    }
    disabled |= name == "all" ? UINT32_MAX : 1U << (found - optimisation_names.begin());
  }
  return disabled;
}

/// Each name ends with a NUL, and the list with another.
template <size_t size>
void copy_names(std::span<const std::string> names, std::array<char, size>& list, std::string_view option) {
  size_t used = 0;
  for (const std::string& name : names) {
    if (used + name.size() + 2 > size)
      throw bad_input("the names given to {} are over {} bytes in all; use shorter ones", option, size - 2);
    used += name.copy(&list[used], name.size()) + 1;
  }
}

protocol::CacheGeometry to_raw(const CacheGeometry& cache) { return {cache.size_bytes, cache.ways, cache.line_bytes}; }

}  // namespace

protocol::Settings settings_for(const RunOptions& options) {
  protocol::Settings settings{.cpu = cpu_named(options.cpu),
                              .hermetic = options.hermetic,
                              .wait_for_start = options.wait_for_start,
                              .calls = options.calls,
                              .cache_sim = options.cache_sim,
                              .branch_sim = options.branch_sim,
                              .disabled_optimisations = disabled_optimisations(),
                              .seed = options.seed,
                              .i1 = to_raw(options.i1),
                              .d1 = to_raw(options.d1),
                              .ll = to_raw(options.ll)};
  if (std::ranges::any_of(options.region_functions, &std::string::empty))
    throw bad_input("--region needs a function's name");
  copy_names({&options.process, 1}, settings.process, "--process");
  copy_names(options.region_functions, settings.regions, "--region");
  const std::vector<std::string> given = shaping_options(options);
  for (size_t event = 0; event < event_table.size(); ++event) {
    const std::string_view option = event_table[event].option;
    settings.recorded_events[event] = option.empty() || std::ranges::count(given, option) != 0;
  }
  return settings;
}

}  // namespace whittle
