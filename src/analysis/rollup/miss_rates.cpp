#include "analysis/rollup/miss_rates.h"

namespace whittle {

std::vector<MissRate> miss_rates(const Profile& profile, const Costs& totals) {
  using Events = std::initializer_list<std::string_view>;
  const auto sum = [&](Events names) -> std::optional<Count> {
    Count total = 0;
    for (const std::string_view name : names) {
      const auto event = profile.find_event(name);
      if (!event || __builtin_add_overflow(total, totals[*event], &total)) return std::nullopt;
    }
    return total;
  };
  std::vector<MissRate> rates;
  const auto add = [&](std::string_view name, std::string_view description, Events references, Events misses) {
    if (sum(references) && sum(misses)) rates.push_back({name, description, *sum(references), *sum(misses)});
  };
  add("I1", "instruction cache", {"Ir"}, {"I1mr"});
  add("D1", "data cache", {"Dr", "Dw"}, {"D1mr", "D1mw"});
  add("LL", "last-level cache", {"I1mr", "D1mr", "D1mw"}, {"ILmr", "DLmr", "DLmw"});
  add("LL", "last-level cache", {"I1mr", "D1mr", "D1mw"}, {"I2mr", "D2mr", "D2mw"});  // Before Valgrind 3.6.
  add("conditional", "conditional branches", {"Bc"}, {"Bcm"});
  add("indirect", "indirect branches", {"Bi"}, {"Bim"});
  return rates;
}

}  // namespace whittle
