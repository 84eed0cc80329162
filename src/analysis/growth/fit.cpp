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
/// How much steeper than its class a cost may be before the two contradict each other.
constexpr double slope_tolerance = 0.25;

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

/// How far the last cost lies above the straight line through the first two.
double bend_of(std::span<const double> sizes, std::span<const double> costs) {
  return costs.back() - costs[0] - ((costs[1] - costs[0]) * (sizes.back() - sizes[0]) / (sizes[1] - sizes[0]));
}

/// Whether the cost of one more item rises at every step, and by more each time, as it does with a quadratic term.
/// Steps are taken per doubling, or close sizes would hide that.
bool steepens_throughout(std::span<const double> sizes, std::span<const double> costs) {
  const auto marginal = [&](size_t at) { return (costs[at] - costs[at - 1]) / (sizes[at] - sizes[at - 1]); };
  double last_rise = 0;
  for (size_t at = 2; at < sizes.size(); ++at) {
    const double rise = (marginal(at) - marginal(at - 1)) / std::log2(sizes[at] / sizes[at - 2]);
    if (rise <= last_rise) return false;
    last_rise = rise;
  }
  return marginal(1) > 0;
}

/// The same of the cost for each item. Noise at the small sizes disturbs this less, but a constant term hides it.
bool average_steepens_throughout(std::span<const double> sizes, std::span<const double> costs) {
  double last_rise = 0;
  for (size_t at = 1; at < sizes.size(); ++at) {
    const double rise = (costs[at] / sizes[at]) - (costs[at - 1] / sizes[at - 1]);
    if (rise <= last_rise) return false;
    last_rise = rise;
  }
  return true;
}

bool is_exact(const Explanation& best, std::span<const double> sizes, std::span<const double> costs) {
  const auto is_met = [&](double size, double cost) { return std::abs(best.curve.at(size) - cost) < 3 + (cost / 1e5); };
  return best.is_exact_doubling ||
         (best.curve.coefficients.size() < sizes.size() && std::ranges::equal(sizes, costs, is_met));
}

/// The weighing puts a slight bend down to noise, since steep lines are rare. That is the best guess, but no proof: a
/// bend that a quadratic term would explain leaves n^2 open, and three costs that are off a line do not establish one.
void doubt_if_bent(GrowthFit& fit, const Explanation& best, std::span<const double> sizes,
                   std::span<const double> costs, double least_excess) {
  constexpr double least_bend = 0.0005;
  constexpr double bend_worth_a_look = 0.01;
  constexpr GrowthClass quadratic{GrowthKind::quadratic};
  if (sizes.size() < 3 || fit.growth.rank() > GrowthClass{GrowthKind::n_log_n}.rank()) return;
  if ((fit.growth.is_faster_than_input() && sizes.size() > 3 && fit.is_certain) || is_exact(best, sizes, costs)) return;
  const double bend = bend_of(sizes, costs);
  if (std::abs(bend) < std::max(least_excess, least_bend * costs.back())) return;
  if (sizes.size() == 3 && fit.growth.kind == GrowthKind::linear) fit.is_certain = false;
  if (bend < 0 || !(steepens_throughout(sizes, costs) || average_steepens_throughout(sizes, costs))) return;
  fit.is_certain = false;
  if (std::ranges::count(fit.rivals, quadratic.kind, &GrowthClass::kind) == 0) fit.rivals.push_back(quadratic);
  if (bend < bend_worth_a_look * costs.back() || fit.outgrows != Outgrows::no) return;
  fit.outgrows = Outgrows::maybe;
  fit.is_only_bent = !has_leapt(sizes, costs, least_excess);
}

/// Two costs cannot show a lack of order, and their slope is all that they do show. So a class that is too mild for the
/// slope does not come first.
void keep_what_two_sizes_show(std::vector<Explanation>& explanations, double slope, double largest) {
  if (explanations.size() == 1) return;
  std::erase_if(explanations, [](const Explanation& each) { return each.growth.kind == GrowthKind::irregular; });
  const auto fitting = std::ranges::find_if(
      explanations, [&](const Explanation& each) { return slope <= leading_slope(each, largest) + slope_tolerance; });
  if (fitting != explanations.end()) std::rotate(explanations.begin(), fitting, fitting + 1);
}

/// For a class in doubt: the slope of the costs, as far as the classes that are named allow it. A line that starts late
/// is steeper than any of them, and would stand above the real findings. None if nothing but a late start explains it.
std::optional<double> doubtful_exponent(const GrowthFit& fit, double measured, double of_class) {
  if (!fit.growth.is_faster_than_input()) {
    if (measured <= 1 + slope_tolerance) return measured;
    const bool may_be_steep = std::ranges::any_of(fit.rivals, &GrowthClass::is_faster_than_input);
    return may_be_steep && fit.outgrows != Outgrows::no ? std::optional(of_class) : std::nullopt;
  }
  double steepest = of_class;
  for (const GrowthClass& rival : fit.rivals)
    steepest = std::max(steepest, rival.kind == GrowthKind::power ? rival.power : rival.rank());
  return std::min(measured, steepest);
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
  const double measured = measured_slope(fitted_sizes, fitted_costs);
  if (running == 2) keep_what_two_sizes_show(explanations, measured, all_sizes.back());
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
  const bool was_in_doubt = !fit.is_certain;
  doubt_if_bent(fit, best, fitted_sizes, fitted_costs, excess);
  if (was_in_doubt && has_leapt(all_sizes, all_costs, excess)) fit.outgrows = std::max(fit.outgrows, Outgrows::maybe);
  const double of_class = leading_slope(best, all_sizes.back());
  const std::optional<double> slope = was_in_doubt ? doubtful_exponent(fit, measured, of_class) : of_class;
  if (!slope) return irregular_fit(all_sizes, all_costs, excess);
  fit.exponent = (std::round(*slope * 100) / 100) + 0.0;  // Adding zero takes the sign off a negative zero.
  return fit;
}

}  // namespace whittle
