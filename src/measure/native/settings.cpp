#include "measure/native/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"

namespace whittle::native {
namespace {

constexpr std::array<std::string_view, 4> cpu_names = {"x86-64-v2", "x86-64-v3", "x86-64-v4", "native"};
/// In the order of their bits.
constexpr auto optimisation_names = std::to_array<std::string_view>(
    {"speculation", "linking", "spanning-tree", "dead-flags", "dead-registers", "return-prediction", "short-jumps",
     "huge-pages", "inline-hits", "sure-hits", "near-counters"});

raw::CpuModel cpu_named(std::string_view name) {
  if (name.empty()) return raw::CpuModel::v3;
  const auto* const found = std::ranges::find(cpu_names, name);
  if (found == cpu_names.end())
    throw bad_input("--cpu {} is unknown; choose one of {}", name, fmt::join(cpu_names, ", "));
  return static_cast<raw::CpuModel>(found - cpu_names.begin());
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

raw::CacheGeometry to_raw(const CacheGeometry& cache) { return {cache.size_bytes, cache.ways, cache.line_bytes}; }

}  // namespace

raw::Settings settings_for(const RunOptions& options) {
  raw::Settings settings{.cpu = cpu_named(options.cpu),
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
  return settings;
}

std::string_view cpu_name(raw::CpuModel model) { return cpu_names[static_cast<size_t>(model)]; }

}  // namespace whittle::native
