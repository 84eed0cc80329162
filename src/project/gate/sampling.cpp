#include "project/gate/sampling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <ranges>

namespace whittle {
namespace {

/// Student's t, for one degree of freedom less than there are samples.
struct Look {
  size_t samples;
  double clear;   ///< Chance exceeds this in one direction once in 200 times.
  double steady;  ///< And this once in 10,000, since there are many lines to give it a chance.
};
constexpr auto looks =
    std::to_array<Look>({{4, 5.841, 22.204}, {8, 3.499, 7.063}, {16, 2.947, 4.880}, {32, 2.744, 4.216}});
constexpr double hinting = 1.5;

/// One value for each sample.
class Series {
 public:
  explicit Series(size_t samples) : values_(samples) {}

  double& operator[](size_t sample) { return values_[sample]; }
  void add(const Series& other) { std::ranges::transform(values_, other.values_, values_.begin(), std::plus()); }

  [[nodiscard]] double mean() const { return std::accumulate(values_.begin(), values_.end(), 0.0) / number(); }
  /// The standard error of the mean.
  [[nodiscard]] double error() const {
    double squares = 0;
    for (const double middle = mean(); const double value : values_) squares += (value - middle) * (value - middle);
    return std::sqrt(squares / (number() - 1) / number());
  }
  [[nodiscard]] bool is_apart_from_zero(double errors) const { return std::abs(mean()) > errors * error(); }

 private:
  [[nodiscard]] double number() const { return static_cast<double>(values_.size()); }

  std::vector<double> values_;
};

Count total_of(const Sample& sample) {
  Count total = 0;
  for (const Count change : sample.changes | std::views::values) total += change;
  return total;
}

/// Whether the seeds move each side by so little that none could carry the change across what is allowed.
bool is_plainly_steady(Count first, std::span<const Sample> samples, Count most_allowed) {
  constexpr Count safety = 20;
  const auto room = [&](Count change) {
    return first > most_allowed ? change - most_allowed - 1 : most_allowed - change;
  };
  Count least_room = room(first);
  for (const Sample& sample : samples) least_room = std::min(least_room, room(total_of(sample)));
  return least_room >= 0 && least_room / safety >= std::ranges::max_element(samples, {}, &Sample::wander)->wander;
}

struct Division {
  Series steady;
  Series unsteady;
  std::vector<std::string> unsteady_functions;
};

Division divide_lines(std::span<const Sample> samples, const Look& look) {
  std::map<CodePlace, Series> lines;
  for (size_t sample = 0; sample < samples.size(); ++sample) {
    for (const auto& [code, change] : samples[sample].changes) {
      lines.try_emplace(code, samples.size()).first->second[sample] = static_cast<double>(change);
    }
  }
  Division division{Series(samples.size()), Series(samples.size())};
  std::map<std::string, double> errors;
  for (const auto& [code, series] : lines) {
    const bool is_steady = series.is_apart_from_zero(look.steady);
    (is_steady ? division.steady : division.unsteady).add(series);
    if (!is_steady && !code.function.empty()) errors[code.function] += series.error();
  }
  std::ranges::copy(errors | std::views::keys, std::back_inserter(division.unsteady_functions));
  std::ranges::stable_sort(division.unsteady_functions, std::greater(), [&](const auto& name) { return errors[name]; });
  return division;
}

/// A change that is somewhere between half of what is allowed and half as much again goes by its mean.
SeedFinding side_of(const Series& change, double allowed, const Look& look) {
  const double margin = look.clear * change.error();
  if (std::round(change.mean()) > allowed)
    return change.mean() - margin > allowed / 2 ? SeedFinding::over : SeedFinding::undecided;
  return change.mean() + margin <= allowed * 3 / 2 ? SeedFinding::within : SeedFinding::undecided;
}

}  // namespace

Weighing weigh_seeds(Count first, std::span<const Sample> samples, Count most_allowed, size_t least) {
  if (samples.empty() || samples.size() < least) return {};
  if (is_plainly_steady(first, samples, most_allowed)) return {SeedFinding::stands, first};
  const auto* const look = std::ranges::find(looks, samples.size(), &Look::samples);
  if (look == looks.end()) return {};

  Division division = divide_lines(samples, *look);
  Series all = division.steady;
  all.add(division.unsteady);
  const double margin = look->clear * all.error();
  const auto allowed = static_cast<double>(most_allowed);
  if (std::abs(all.mean() - static_cast<double>(first)) + margin <= std::abs(static_cast<double>(first)) / 100) {
    return {SeedFinding::stands, first};
  }
  // Four samples are too few to tell one line from another.
  if (look == looks.begin() && margin > std::abs(all.mean() - allowed)) return {};

  const bool is_last = look == &looks.back();
  const bool would_turn = (all.mean() > allowed) != (division.steady.mean() > allowed);
  const bool counts_all = division.unsteady.is_apart_from_zero(is_last ? look->clear : look->steady);
  const Series& believed = counts_all ? all : division.steady;
  Weighing weighing{side_of(believed, allowed, *look), std::llround(believed.mean()), std::llround(all.mean()),
                    std::llround(margin)};
  if (!counts_all) {
    weighing.unsteady_functions = std::move(division.unsteady_functions);
    const bool has_hint = would_turn && division.unsteady.is_apart_from_zero(hinting);
    if (has_hint && (!is_last || weighing.finding == SeedFinding::within)) weighing.finding = SeedFinding::undecided;
  }
  if (weighing.finding == SeedFinding::undecided && !is_last) return {};
  // Nothing is believed of a rise that cannot be told from none.
  if (weighing.finding == SeedFinding::undecided && weighing.change > most_allowed) weighing.change = 0;
  return weighing;
}

}  // namespace whittle
