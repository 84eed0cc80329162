#include "analysis/rollup/miss_rates.h"

#include <algorithm>
#include <array>

namespace whittle {
namespace {

/// The events whose counts are added up. Places that are left over hold empty names.
using EventSum = std::array<std::string_view, 3>;

constexpr EventSum sum_of(std::same_as<Event> auto... events) { return {name_of(events)...}; }

struct RateFormula {
  std::string_view name;
  std::string_view description;
  EventSum references;
  EventSum misses;
};

constexpr EventSum first_level_misses = sum_of("I1mr"_event, "D1mr"_event, "D1mw"_event);

constexpr auto formulas = std::to_array<RateFormula>({
    {"I1", "instruction cache", sum_of("Ir"_event), sum_of("I1mr"_event)},
    {"D1", "data cache", sum_of("Dr"_event, "Dw"_event), sum_of("D1mr"_event, "D1mw"_event)},
    {"LL", "last-level cache", first_level_misses, sum_of("ILmr"_event, "DLmr"_event, "DLmw"_event)},
    {"LL", "last-level cache", first_level_misses, {"I2mr", "D2mr", "D2mw"}},  // The names before Valgrind 3.6.
    {"conditional", "conditional branches", sum_of("Bc"_event), sum_of("Bcm"_event)},
    {"indirect", "indirect branches", sum_of("Bi"_event), sum_of("Bim"_event)},
});

/// Nothing if the profile lacks one of the events, or their sum overflows.
std::optional<Count> total_of(const EventSum& events, const Profile& profile, const Costs& totals) {
  Count total = 0;
  for (const std::string_view name : events) {
    if (name.empty()) break;
    const std::optional<size_t> column = profile.find_event(name);
    if (!column || __builtin_add_overflow(total, totals[*column], &total)) return std::nullopt;
  }
  return total;
}

}  // namespace

std::vector<MissRate> miss_rates(const Profile& profile, const Costs& totals) {
  std::vector<MissRate> rates;
  for (const RateFormula& formula : formulas) {
    const std::optional<Count> references = total_of(formula.references, profile, totals);
    const std::optional<Count> misses = total_of(formula.misses, profile, totals);
    if (references && misses) rates.push_back({formula.name, formula.description, *references, *misses});
  }
  return rates;
}

bool is_shown_as_miss_rate(std::string_view event) {
  const auto uses_event = [&](const RateFormula& formula) {
    return std::ranges::count(formula.references, event) + std::ranges::count(formula.misses, event) != 0;
  };
  return !option_for_event(event).empty() && std::ranges::any_of(formulas, uses_event);
}

}  // namespace whittle
