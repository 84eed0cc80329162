#include "analysis/growth/evidence.h"

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

#include "analysis/growth/least_squares.h"

namespace whittle {
namespace {

using enum GrowthKind;

constexpr CurveTerm one{};
constexpr CurveTerm log_n{.logarithm = true};
constexpr CurveTerm just_n{.power = 1};
constexpr CurveTerm n_times_log{.power = 1, .logarithm = true};
constexpr CurveTerm n_squared{.power = 2};

struct Formula {
  GrowthKind kind = constant;
  double prior = 0;
  std::vector<CurveTerm> terms;  ///< The leading one is last.
};

// The priors are rough shares of the lines of a program. Steep lines are rare, so among thousands of noisy ones it must
// take more than a lucky fit to name one.
constexpr double power_prior = 0.005;
constexpr double exponential_prior = 0.001;
constexpr double doubling_prior = 0.05;
constexpr double disorder_prior = 0.03;
// These two multiply the prior of a formula.
constexpr double late_start_prior = 0.02;
constexpr double jump_prior = 0.03;

std::vector<Formula> make_formulas() {
  std::vector<Formula> formulas;
  const auto add_class = [&](GrowthKind kind, double prior, CurveTerm leading, std::vector<CurveTerm> lower) {
    for (unsigned subset = 0; subset < 1U << lower.size(); ++subset) {
      Formula formula{kind, prior};
      for (size_t term = 0; term < lower.size(); ++term) {
        const double chance = lower[term].logarithm ? 0.1 : 0.5;
        const bool is_in = (subset >> term & 1) != 0;
        formula.prior *= is_in ? chance : 1 - chance;
        if (is_in) formula.terms.push_back(lower[term]);
      }
      formula.terms.push_back(leading);
      formulas.push_back(std::move(formula));
    }
  };
  add_class(constant, 0.35, one, {});
  add_class(logarithmic, 0.05, log_n, {one});
  add_class(linear, 0.4, just_n, {one, log_n});
  add_class(n_log_n, 0.08, n_times_log, {one, just_n});
  add_class(quadratic, 0.03, n_squared, {one, just_n, n_times_log});
  add_class(n_squared_log_n, 0.0004, {.power = 2, .logarithm = true}, {one, n_squared});
  add_class(cubic, 0.003, {.power = 3}, {one, just_n, n_squared});
  return formulas;
}

/// The prior density of a lower term's share of the cost at the smallest size. One below zero, as in n (n - 1), is
/// rarer, and mostly small.
double lower_term_density(double share) {
  const double chance = share < 0 ? 0.3 : 0.7;
  const double scale = share < 0 ? 0.3 : 1;
  const double spread = 1 + (std::abs(share) / scale);
  return chance / (scale * spread * spread);
}

/// Powers near a named class are left to it: over any practical range, n^1.1 is n log n.
bool is_power_of_its_own(double power) {
  constexpr double steepest = 8;
  const double fraction = power - std::floor(power);
  if (power < 0 || power > 3) return std::abs(power) < steepest && (power < -0.25 || power > 3.3);
  return fraction > 0.3 && fraction < 0.8;
}

struct Noise {
  double prior = 0;
  Samples deviations;
};

/// From rounding alone to a quarter of the cost. Chance matters more where a cost is small, as in any count of rare
/// events.
std::vector<Noise> noise_levels(std::span<const double> costs) {
  constexpr int relative_levels = 15;
  // A line of five instructions moves in steps of five, so it is that much likelier to fit a formula by luck.
  int64_t divisor = 0;
  for (const double cost : costs) divisor = std::gcd(divisor, static_cast<int64_t>(std::min(cost, 1e18)));
  const double most = std::ranges::max(costs);
  const double rounding = 0.3 * static_cast<double>(std::min<int64_t>(divisor, 10));
  std::vector<Noise> levels{{0.35}, {0.15}};
  for (const double cost : costs) {
    const double precision = 1e-12 * cost;  // Of our own arithmetic.
    levels[0].deviations.push_back(rounding + precision);
    levels[1].deviations.push_back(rounding + precision + 3);
  }
  for (int level = 0; level < relative_levels; ++level) {
    Noise& noise = levels.emplace_back(0.5 / relative_levels);
    const double share = std::ldexp(0.25, -level);
    for (const double cost : costs) {
      noise.deviations.push_back(std::hypot(rounding + 1, share * cost * std::sqrt(std::sqrt(most / cost))));
    }
  }
  return levels;
}

/// The sizes from `first` up to `end`, with what is known before any formula is tried on them.
struct Stretch {
  Samples sizes;
  Samples costs;
  std::vector<Noise> levels;
  Samples log_scales;  ///< For each level: its prior, the normal density's factor, and the sizes that are left out.
  bool is_whole = false;
};

/// Takes the evidence of each formula, and adds it up by class.
class Scales {
 public:
  void add(GrowthClass growth, double log_evidence, const auto& make_curve, bool is_exact_doubling = false) {
    Pan& pan = pans_.at(static_cast<size_t>(growth.kind));
    const double larger = std::max(pan.log_sum, log_evidence);
    pan.log_sum = larger + std::log1p(std::exp(std::min(pan.log_sum, log_evidence) - larger));
    if (log_evidence <= pan.log_best) return;
    pan.log_best = log_evidence;
    pan.best = {.growth = growth, .curve = make_curve(), .is_exact_doubling = is_exact_doubling};
  }

  [[nodiscard]] std::vector<Explanation> result() const {
    const double most = std::ranges::max(pans_, {}, &Pan::log_sum).log_sum;
    double sum = 0;
    for (const Pan& pan : pans_) sum += std::exp(pan.log_sum - most);
    std::vector<Explanation> explanations;
    for (const Pan& pan : pans_) {
      if (pan.log_best == nothing) continue;
      explanations.push_back(pan.best);
      explanations.back().probability = std::exp(pan.log_sum - most) / sum;
    }
    std::ranges::stable_sort(explanations, std::greater(), &Explanation::probability);
    return explanations;
  }

 private:
  static constexpr double nothing = std::numeric_limits<double>::lowest();
  struct Pan {
    double log_sum = nothing;
    double log_best = nothing;
    Explanation best;
  };

  std::array<Pan, static_cast<size_t>(irregular) + 1> pans_;
};

const double root_of_two_pi = std::sqrt(2 * std::numbers::pi);

/// The share of a coefficient's prior that the data leave open.
double left_open(double density, double error) { return std::min(density * error * root_of_two_pi, 1.0); }

class Weigher {
 public:
  Weigher(std::span<const double> sizes, std::span<const double> costs, double least_excess)
      : sizes_(sizes), costs_(costs), least_excess_(least_excess) {}

  std::vector<Explanation> run() {
    const size_t count = sizes_.size();
    const Stretch whole = stretch(0, count, 1);
    weigh_formulas(whole);
    weigh_doubling(whole);
    for (size_t first = 1; first + 3 <= count; first += 1 + (first / 3)) {
      weigh_formulas(stretch(first, count, late_start_prior));
    }
    if (count >= 3) weigh_jump(stretch(0, count - 1, jump_prior));
    double disorder = std::log(disorder_prior / costs_.back());
    for (size_t at = 0; at + 1 < count; ++at) disorder += log_density_beside(at, at + 1);
    scales_.add({irregular}, disorder, [] { return Curve(); });
    return scales_.result();
  }

 private:
  /// The density of a cost that follows no formula: its ratio to its neighbour's has a wide Cauchy distribution.
  [[nodiscard]] double log_density_beside(size_t at, size_t neighbour) const {
    const double stride = std::log(sizes_[at] / sizes_[neighbour]);
    const double width = 0.3 + (0.7 * std::abs(stride));
    const double distance = (std::log(costs_[at] / costs_[neighbour]) - (stride / 2)) / width;
    return -std::log(std::numbers::pi * width * (1 + (distance * distance)) * costs_[at]);
  }

  [[nodiscard]] Stretch stretch(size_t first, size_t end, double prior) const {
    const std::span<const double> sizes = sizes_.subspan(first, end - first);
    const std::span<const double> costs = costs_.subspan(first, end - first);
    Stretch made{{sizes.begin(), sizes.end()}, {costs.begin(), costs.end()}, noise_levels(costs)};
    made.is_whole = sizes.size() == sizes_.size();
    double left_out = std::log(prior);
    for (size_t at = 0; at < first; ++at) left_out += log_density_beside(at, at + 1);
    for (size_t at = end; at < sizes_.size(); ++at) left_out += log_density_beside(at, at - 1);
    for (const Noise& noise : made.levels) {
      double& scale = made.log_scales.emplace_back(left_out + std::log(noise.prior));
      for (const double deviation : noise.deviations) scale -= std::log(deviation * root_of_two_pi);
    }
    return made;
  }

  /// Scaled so that a coefficient is a share of the cost: the leading one at the largest size, the others at the least.
  static std::vector<Samples> columns_of(const Stretch& part, const Formula& formula, Samples& scales) {
    std::vector<Samples> columns;
    for (const CurveTerm& term : formula.terms) {
      const size_t at = &term == &formula.terms.back() ? part.sizes.size() - 1 : 0;
      const double scale = scales.emplace_back(part.costs[at] / term.at(std::max(part.sizes[at], 2.0)));
      Samples& column = columns.emplace_back();
      for (const double size : part.sizes) column.push_back(scale * term.at(size));
    }
    return columns;
  }

  /// Calls `take` with the log of the evidence and the coefficients, for each level of noise.
  static void for_each_fit(const Stretch& part, std::span<const Samples> columns, double prior, const auto& take) {
    // What is left of a cost has to be more than the formula can absorb, or any would do.
    if (columns.size() + (part.is_whole ? 0 : 1) > part.sizes.size()) return;
    for (size_t level = 0; level < part.levels.size(); ++level) {
      const std::optional<LeastSquares> fit = least_squares(columns, part.costs, part.levels[level].deviations);
      if (!fit) continue;
      double open = prior;
      for (size_t term = 0; term < columns.size(); ++term) {
        open *=
            left_open(term + 1 == columns.size() ? 1 : lower_term_density(fit->coefficients[term]), fit->errors[term]);
      }
      take(part.log_scales[level] + std::log(open) - (fit->chi_squared / 2), fit->coefficients);
    }
  }

  /// The least share of the cost at the largest size with which a leading term gives its name to the whole. A trace of
  /// a logarithm is what any slight bend looks like.
  [[nodiscard]] double least_share(const Stretch& part, const Formula& formula) const {
    const CurveTerm& leading = formula.terms.back();
    const double least = leading.logarithm ? 0.1 : 0.0005;
    if (!GrowthClass{formula.kind}.is_faster_than_input()) return least;
    const auto per_item = [&](double size) { return leading.at(size) / size; };
    const double beyond_linear = 1 - (per_item(part.sizes.front()) / per_item(part.sizes.back()));
    const double share = (leading.logarithm ? 2 : 1) * least_excess_ / (beyond_linear * part.costs.back());
    // A leading term is more than the whole only where lower ones take the rest away again.
    return share > 1 ? std::numeric_limits<double>::infinity() : std::max(least, share);
  }

  static Curve curve_of(const Formula& formula, const Samples& shares, const Samples& scales) {
    Curve curve;
    for (size_t term = 0; term < shares.size(); ++term)
      curve.coefficients[formula.terms[term]] = shares[term] * scales[term];
    return curve;
  }

  static const std::vector<Formula>& formulas() {
    static const std::vector<Formula> all = make_formulas();
    return all;
  }

  void weigh_formulas(const Stretch& part) {
    for (const Formula& formula : formulas()) {
      const double least = least_share(part, formula);
      Samples scales;
      const std::vector<Samples> columns = columns_of(part, formula, scales);
      for_each_fit(part, columns, formula.prior, [&](double log_evidence, const Samples& shares) {
        if (shares.back() < least) return;
        scales_.add({formula.kind}, log_evidence, [&] { return curve_of(formula, shares, scales); });
      });
    }
    weigh_straight_logarithm(part, power);
    weigh_straight_logarithm(part, exponential);
  }

  /// A cost that is constant or linear up to the last size. If it then strays only a little, it keeps its class.
  void weigh_jump(const Stretch& before) {
    constexpr double slight = 0.1;
    for (const Formula& formula : formulas()) {
      if (formula.kind != constant && formula.kind != linear) continue;
      Samples scales;
      const std::vector<Samples> columns = columns_of(before, formula, scales);
      for_each_fit(before, columns, formula.prior, [&](double log_evidence, const Samples& shares) {
        if (shares.back() < least_share(before, formula)) return;
        const Curve curve = curve_of(formula, shares, scales);
        const bool is_slight = std::abs(curve.at(sizes_.back()) - costs_.back()) < slight * costs_.back();
        scales_.add({is_slight ? formula.kind : irregular}, log_evidence, [&] { return is_slight ? curve : Curve(); });
      });
    }
  }

  /// The cost follows a capacity that doubles, at sizes that are unknown. Between two of ours they all fit alike.
  void weigh_doubling(const Stretch& part) {
    Samples phases;
    for (const double size : part.sizes) phases.push_back(std::fmod(std::log2(size), 1));
    std::ranges::sort(phases);
    phases.push_back(phases.front() + 1);
    for (size_t at = 0; at + 1 < phases.size(); ++at) {
      const double chance = phases[at + 1] - phases[at];
      if (chance < 1e-6) continue;
      const auto capacity = [&](double size) {
        return std::exp2(std::ceil(std::log2(size) - phases[at] - (chance / 2)));
      };
      if (capacity(part.sizes.front()) == capacity(part.sizes.back())) continue;
      std::array<Samples, 2> columns{Samples(part.sizes.size(), part.costs.front())};
      for (const double size : part.sizes)
        columns[1].push_back(part.costs.back() * capacity(size) / capacity(part.sizes.back()));
      const auto take = [&](double log_evidence, const Samples& shares) {
        if (shares.back() < 0.1) return;
        const double slope = shares.back() * part.costs.back() / part.sizes.back();
        const double base = shares.size() > 1 ? shares.front() * part.costs.front() : 0;
        const auto is_met = [&](double cost, double step) {
          return std::abs(base + (shares.back() * step) - cost) < 10;
        };
        const auto curve = [&] { return Curve{{{one, (1 - shares.back()) * part.costs.back()}, {just_n, slope}}}; };
        scales_.add({linear}, log_evidence, curve, std::ranges::equal(part.costs, columns[1], is_met));
      };
      for_each_fit(part, columns, doubling_prior * chance / 2, take);
      for_each_fit(part, std::span(columns).last(1), doubling_prior * chance / 2, take);
    }
  }

  /// The logarithm of a power is a straight line over log n, and that of an exponential is one over n.
  void weigh_straight_logarithm(const Stretch& part, GrowthKind kind) {
    const double largest = part.sizes.back();
    const double span = largest / part.sizes.front();
    const double excess = part.costs.back() - (part.costs.front() * span);
    std::array<Samples, 2> columns{Samples(part.sizes.size(), 1)};
    for (const double size : part.sizes)
      columns[1].push_back(kind == power ? std::log(size / largest) : (size / largest) - 1);
    Samples logarithms;
    for (const double cost : part.costs) logarithms.push_back(std::log(cost));
    for (size_t level = 0; level < part.levels.size(); ++level) {
      Samples deviations = part.levels[level].deviations;
      std::ranges::transform(deviations, part.costs, deviations.begin(), std::divides());
      const std::optional<LeastSquares> fit = least_squares(columns, logarithms, deviations);
      if (!fit) continue;
      const double slope = fit->coefficients[1];  // On a log-log plot, at the largest size.
      const GrowthClass growth{kind, kind == power ? slope : 0};
      if (kind == power ? !is_power_of_its_own(slope) : slope < 4) continue;
      if (growth.is_faster_than_input() && excess < least_excess_) continue;
      const double prior = kind == power ? power_prior : exponential_prior;
      const double open = left_open(1, fit->errors[0]) * left_open(1 / (1 + std::abs(slope)), fit->errors[1]);
      scales_.add(growth, part.log_scales[level] + std::log(prior * open) - (fit->chi_squared / 2), [&] {
        const CurveTerm term = kind == power ? CurveTerm{slope} : CurveTerm{.rate = slope / largest, .origin = largest};
        return Curve{{{term, std::exp(fit->coefficients[0]) / term.at(largest)}}};
      });
    }
  }

  std::span<const double> sizes_;
  std::span<const double> costs_;
  double least_excess_;
  Scales scales_;
};

}  // namespace

std::vector<Explanation> explain_costs(std::span<const double> sizes, std::span<const double> costs,
                                       double least_excess) {
  return Weigher(sizes, costs, least_excess).run();
}

}  // namespace whittle
