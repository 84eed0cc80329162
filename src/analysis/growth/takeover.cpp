#include "analysis/growth/takeover.h"

#include <algorithm>

namespace whittle {
namespace {

/// A row's curve, cut where its terms fall below a rank.
struct CutCurve {
  Curve steep;
  Curve slower;
};

CutCurve cut_below(const GrowthRow& row, double rank, double largest) {
  const GrowthFit& fit = row.fit;
  // A guess must not hide the takeover of a row that is known to be steep.
  if (fit.outgrows != Outgrows::yes && fit.growth.is_faster_than_input()) {
    return {.slower = Curve::proportional(largest, static_cast<double>(row.costs.back()))};
  }
  if (fit.growth.rank() < rank) return {.slower = fit.curve};
  CutCurve cut;
  const CurveTerm leading = fit.curve.coefficients.rbegin()->first;
  for (const auto& [term, coefficient] : fit.curve.coefficients) {
    const bool is_slower = term != leading && term.power + (term.logarithm ? 0.1 : 0) < rank - 0.01;
    (is_slower ? cut.slower : cut.steep).coefficients[term] = coefficient;
  }
  // Terms below zero, as in n (n - 1), only correct the leading one.
  return cut.slower.at(largest) > 0 ? cut : CutCurve{.steep = fit.curve};
}

Count rounded_up_to_two_digits(double size) {
  const double unit = std::max(std::pow(10, std::floor(std::log10(size)) - 1), 1.0);
  return static_cast<Count>(std::ceil(size / unit) * unit);
}

std::optional<Count> crossing(const Curve& steep, const Curve& slower, std::span<const Count> sizes) {
  const auto leads = [&](auto size) {
    return steep.at(static_cast<double>(size)) >= slower.at(static_cast<double>(size));
  };
  if (leads(sizes.back())) return *std::find_if_not(sizes.rbegin(), sizes.rend(), leads).base();
  const auto largest = static_cast<double>(sizes.back());
  const double limit = std::min(largest * takeover_reach, 1e18);
  double low = largest;
  double high = 2 * largest;
  for (; !leads(high); high *= 2) {
    if (high > limit) return std::nullopt;
    low = high;
  }
  while (high > 1.001 * low) {
    const double middle = std::sqrt(low * high);
    (leads(middle) ? high : low) = middle;
  }
  if (high > limit) return std::nullopt;
  return std::max(rounded_up_to_two_digits(low), sizes.back() + 1);
}

}  // namespace

void find_takeovers(std::span<GrowthRow> rows, std::span<const Count> sizes) {
  const auto largest = static_cast<double>(sizes.back());
  std::map<double, Curve> slower_than;
  for (GrowthRow& row : rows) {
    if (row.fit.outgrows != Outgrows::yes || !row.fit.growth.is_faster_than_input()) continue;
    const double rank = row.fit.growth.rank();
    const auto [entry, is_new] = slower_than.try_emplace(rank);
    Curve& slower = entry->second;
    if (is_new) {
      for (const GrowthRow& other : rows) slower.add(cut_below(other, rank, largest).slower);
    }
    const Curve steep = cut_below(row, rank, largest).steep;
    if (const auto size = crossing(steep, slower, sizes)) row.takeover = {*size, steep, slower};
  }
}

}  // namespace whittle
