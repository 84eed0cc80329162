#include "measure/engine_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "engine/protocol/optimisations.h"
#include "measure/option_table.h"

namespace whittle {
namespace {

using protocol::optimisation_names;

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
    if (used + name.size() + 2 > size) {
      throw bad_input("the names given to {} are over {} bytes in all; use shorter ones", option, size - 2);
    }
    used += name.copy(&list[used], name.size()) + 1;
  }
}

}  // namespace

protocol::Settings settings_for(const RunOptions& options) {
  protocol::Settings settings = options.settings;
  settings.cpu = options.cpu.value_or(protocol::default_cpu_model);
  settings.disabled_optimisations = disabled_optimisations();
  if (std::ranges::any_of(options.region_functions, &std::string::empty)) {
    throw bad_input("--region needs a function's name");
  }
  copy_names({&options.process, 1}, settings.process, "--process");
  copy_names({&options.only_case, 1}, settings.only_case, "--only-case");
  copy_names(options.region_functions, settings.regions, "--region");
  for (size_t event = 0; event < event_table.size(); ++event) {
    const std::string_view option = event_table[event].option;
    settings.recorded_events[event] = option.empty() || run_option(option).is_set(options);
  }
  return settings;
}

}  // namespace whittle
