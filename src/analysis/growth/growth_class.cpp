#include "analysis/growth/growth_class.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace whittle {
namespace {

struct KindRow {
  const char* name;
  double rank;
};

/// In the order of `GrowthKind`.
constexpr auto kind_table = std::to_array<KindRow>({{"constant", 0},
                                                    {"log n", 0.1},
                                                    {"n", 1},
                                                    {"n log n", 1.1},
                                                    {"n^2", 2},
                                                    {"n^2 log n", 2.1},
                                                    {"n^3", 3},
                                                    {"", 0},
                                                    {"exponential", 100},
                                                    {"irregular", 0}});

}  // namespace

double GrowthClass::rank() const {
  return kind == GrowthKind::power ? std::floor(power) + 0.5 : kind_table.at(static_cast<size_t>(kind)).rank;
}

bool GrowthClass::is_faster_than_input() const { return rank() > 1; }

std::string GrowthClass::name() const {
  return kind == GrowthKind::power ? fmt::format("n^{:.1f}", power) : kind_table.at(static_cast<size_t>(kind)).name;
}

}  // namespace whittle
