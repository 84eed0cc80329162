#include "analysis/growth/fit.h"

#include <algorithm>

#include "analysis/growth/evidence.h"
#include "profile/events.h"

namespace whittle {
namespace {

/// The probability at which a class, or being faster than the input, is stated without doubt.
constexpr double certain = 0.9;
constexpr double worth_naming = 0.1;
constexpr double worth_a_look = 0.3;

/// Whether the largest size costs clearly more for each item than any other did.
bool has_leapt(std::span<const double> sizes, std::span<const double> costs, double least_excess) {
  double linear_at_most = 0;
  for (size_t at = 0; at + 1 < sizes.size(); ++at) {
    linear_at_most = std::max(linear_at_most, costs[at] * sizes.back() / sizes[at]);
  }
  return costs.back() > (1.25 * linear_at_most) + least_excess;
}

/// No curve fits, so the cost is carried on from its last value: in proportion if it has just risen, and else level.
GrowthFit irregular_fit(std::span<const double> sizes, std::span<const double> costs, double least_excess) {
  const CurveTerm term{.power = costs.back() > costs[costs.size() - 2] ? 1.0 : 0.0};
  return {.outgrows = has_leapt(sizes, costs, least_excess) ? Outgrows::maybe : Outgrows::no,
          .curve = {{{term, costs.back() / term.at(sizes.back())}}}};
}

/// How many of the largest sizes have a cost. After a size with none, a mere trace is not yet a start.
size_t sizes_since_start(std::span<const Count> costs, Count least_excess) {
  const auto start = std::find_if(costs.rbegin(), costs.rend(), [](Count cost) { return cost <= 0; }).base();
  if (start == costs.begin()) return costs.size();
  return costs.end() - std::find_if(start, costs.end(), [&](Count cost) { return cost >= least_excess / 25; });
}

double measured_slope(std::span<const double> sizes, std::span<const double> costs) {
  return std::log(costs.back() / costs.front()) / std::log(sizes.back() / sizes.front());
}

double leading_slope(const Explanation& best, double largest) {
  const CurveTerm& leading = best.curve.coefficients.rbegin()->first;
  return leading.power + (leading.logarithm ? 1 / std::log(std::max(largest, 8.0)) : 0) + (leading.rate * largest);
}

/// Three small counts meet a formula of two terms more often than chance would have it, since allocators and tables
/// work in powers of two. That is no concern where the costs are as steep as the class, with no help from a lower term.
bool could_be_coincidence(const Explanation& best, std::span<const double> sizes, std::span<const double> costs,
                          double least_excess) {
  if (sizes.size() != 3 || costs.back() >= 80 * least_excess) return false;
  return best.growth.kind == GrowthKind::n_log_n ||
         std::abs(measured_slope(sizes, costs) - leading_slope(best, sizes.back())) > 0.3;
}

/// A few bad pivots bend the cost of a quicksort just as a minor quadratic term would. Only a close fit rules that out.
bool could_be_unlucky_sort(const Explanation& best, std::span<const double> sizes, std::span<const double> costs) {
  const auto& [leading, coefficient] = *best.curve.coefficients.rbegin();
  const double share = coefficient * leading.at(sizes.back()) / costs.back();
  if (best.growth.kind != GrowthKind::quadratic || share >= 0.5) return false;
  for (size_t at = sizes.size() - std::min<size_t>(sizes.size(), 4); at < sizes.size(); ++at) {
    if (std::abs((best.curve.at(sizes[at]) / costs[at]) - 1) > share / 100) return true;
  }
  return false;
}

Outgrows verdict_of(std::span<const Explanation> explanations) {
  double faster = 0;
  for (const Explanation& each : explanations) faster += each.growth.is_faster_than_input() ? each.probability : 0;
  if (faster >= certain) return Outgrows::yes;
  return faster >= worth_a_look || explanations.front().growth.is_faster_than_input() ? Outgrows::maybe : Outgrows::no;
}

}  // namespace

std::string GrowthFit::text() const {
  if (growth.kind == GrowthKind::irregular || is_certain) return growth.name();
  if (rivals.empty()) return growth.name() + '?';
  std::string names = growth.name();
  for (const GrowthClass& rival : rivals) names += " or " + rival.name();
  return names;
}

double GrowthFit::least_rank() const {
  double least = growth.rank();
  for (const GrowthClass& rival : rivals) least = std::min(least, rival.rank());
  return least;
}

Count least_excess_of(std::string_view event) {
  return event == name_of("Sys"_event) || event == name_of("Allocs"_event) ? 25 : 250;
}

GrowthFit fit_growth(std::span<const Count> sizes, std::span<const Count> costs, Count least_excess) {
  const std::vector<double> all_sizes(sizes.begin(), sizes.end());
  const std::vector<double> all_costs(costs.begin(), costs.end());
  if (std::ranges::count(costs, costs.front()) == std::ssize(costs)) {
    return {.growth = {GrowthKind::constant}, .is_certain = true, .exponent = 0, .curve = {{{{}, all_costs.front()}}}};
  }
  const auto excess = static_cast<double>(least_excess);
  const size_t running = sizes_since_start(costs, least_excess);
  // Whatever starts at some size is steep just after it, so such a cost needs one size more to show anything.
  if (running < std::min<size_t>(costs.size(), 3)) return irregular_fit(all_sizes, all_costs, excess);
  const std::span<const double> fitted_sizes = std::span(all_sizes).last(running);
  const std::span<const double> fitted_costs = std::span(all_costs).last(running);

  std::vector<Explanation> explanations = explain_costs(fitted_sizes, fitted_costs, excess);
  // Two costs cannot show a lack of order.
  if (running == 2 && explanations.size() > 1) {
    std::erase_if(explanations, [](const Explanation& each) { return each.growth.kind == GrowthKind::irregular; });
  }
  const Explanation& best = explanations.front();
  if (best.growth.kind == GrowthKind::irregular) return irregular_fit(all_sizes, all_costs, excess);
  GrowthFit fit{.growth = best.growth,
                .is_certain = best.probability >= certain && running > 2,
                .outgrows = verdict_of(explanations),
                .curve = best.curve};
  for (const Explanation& rival : std::span(explanations).subspan(1)) {
    if (best.probability >= certain || (rival.probability < worth_naming && !fit.rivals.empty())) break;
    fit.rivals.push_back(rival.growth);
  }
  if (best.growth.is_faster_than_input()) {
    const bool starts_late = running == 3 && costs.size() > 3;
    if (starts_late || could_be_coincidence(best, fitted_sizes, fitted_costs, excess)) {
      fit.is_certain = false;
      fit.outgrows = Outgrows::maybe;
    } else if (fit.is_certain && could_be_unlucky_sort(best, fitted_sizes, fitted_costs)) {
      fit.is_certain = false;
      fit.rivals = {{GrowthKind::n_log_n}};
    }
  }
  if (!fit.is_certain && has_leapt(all_sizes, all_costs, excess))
    fit.outgrows = std::max(fit.outgrows, Outgrows::maybe);
  const double slope =
      fit.is_certain ? leading_slope(best, all_sizes.back()) : measured_slope(fitted_sizes, fitted_costs);
  // A steep slope that amounts to nothing would stand above the real findings.
  if (fit.outgrows == Outgrows::no && slope > 1.25) return irregular_fit(all_sizes, all_costs, excess);
  fit.exponent = (std::round(slope * 100) / 100) + 0.0;  // Adding zero takes the sign off a negative zero.
  return fit;
}

}  // namespace whittle
