#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "analysis/growth/case_families.h"
#include "analysis/growth/fit.h"
#include "analysis/growth/least_squares.h"
#include "analysis/growth/takeover.h"

namespace whittle {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsEmpty;
using Sizes = std::vector<Count>;
using Cost = std::function<double(double)>;

constexpr Count least_excess = 250;
constexpr int trials = 60;
const Sizes three{1000, 2000, 4000};
const Sizes five{1000, 2000, 4000, 8000, 16000};
const std::vector<Sizes> four_or_more{
    five, {1000, 2000, 3000, 4000}, {100, 1000, 10000, 100000}, {700, 1500, 5000, 9000, 30000}};

Costs costs_at(const Sizes& sizes, const Cost& cost) {
  Costs costs;
  for (const Count size : sizes) costs.push_back(std::llround(cost(static_cast<double>(size))));
  return costs;
}

GrowthFit fit_of(const Sizes& sizes, const Cost& cost) {
  return fit_growth(sizes, costs_at(sizes, cost), least_excess);
}

class Fit : public testing::Test {
 protected:
  double whole(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }
  double noisy(double cost, double share) { return cost * std::exp(std::normal_distribution(0.0, share)(random_)); }

  /// Of so many fits, how many have the property.
  static int how_often(int times, const Sizes& sizes, const Cost& cost, const auto& holds) {
    int count = 0;
    for (int trial = 0; trial < times; ++trial) count += holds(fit_of(sizes, cost)) ? 1 : 0;
    return count;
  }

 private:
  std::mt19937 random_{1};
};

TEST(LeastSquares, FindsTheCoefficientsAndRefusesDependentColumns) {
  const std::vector<Samples> columns{{1, 1, 1, 1}, {1, 2, 3, 4}, {1, 4, 9, 16}};
  const auto exact = least_squares(columns, {6, 13, 26, 45}, {1, 2, 3, 4});
  ASSERT_TRUE(exact);
  EXPECT_THAT(exact.value_or(LeastSquares()).coefficients,
              ElementsAre(DoubleNear(5, 1e-9), DoubleNear(-2, 1e-9), DoubleNear(3, 1e-9)));
  const LeastSquares mean =
      least_squares(std::span(columns).first(1), {1, 3, 1, 3}, {2, 2, 2, 2}).value_or(LeastSquares());
  EXPECT_NEAR(mean.chi_squared, 1, 1e-9);
  EXPECT_THAT(mean.errors, ElementsAre(DoubleNear(1, 1e-9)));
  EXPECT_FALSE(least_squares(std::vector<Samples>{{1, 2}, {2, 4}}, {1, 1}, {1, 1}));
}

TEST_F(Fit, ExactCostsGetTheirClassWhateverTheLowerTerms) {
  for (int trial = 0; trial < trials; ++trial) {
    const Sizes& sizes = four_or_more[trial % four_or_more.size()];
    const double a = whole(0, 1) * whole(1, 50000);
    const double b = whole(1, 200);
    const double c = whole(1, 12);
    SCOPED_TRACE(testing::Message() << a << " " << b << " " << c << " up to " << sizes.back());
    EXPECT_EQ(fit_of(sizes, [&](double) { return a + b; }).text(), "constant");
    EXPECT_EQ(fit_of(sizes, [&](double n) { return a + (b * n); }).text(), "n");
    EXPECT_EQ(fit_of(sizes, [&](double n) { return a + (c * n * (std::log2(n) - 1)); }).text(), "n log n");
    EXPECT_EQ(fit_of(sizes, [&](double n) { return a + (b * n) + (c * n * (n - 1) / 2); }).text(), "n^2");
    EXPECT_EQ(fit_of(sizes, [&](double n) { return (b * n * n) + (c * n * n * n); }).text(), "n^3");
  }
}

TEST_F(Fit, ThreeSizesTellTheFourClassesApart) {
  EXPECT_EQ(fit_of(three, [](double) { return 7; }).exponent, 0);
  EXPECT_EQ(fit_of(three, [](double n) { return 9000 + (3 * n); }).exponent, 1);
  EXPECT_EQ(fit_of(three, [](double n) { return 4 * n * std::ceil(std::log2(n)); }).exponent, 1.12);
  EXPECT_EQ(fit_of(three, [](double n) { return 3 * n * (n + 1) / 2; }).exponent, 2);
}

TEST_F(Fit, AQuadraticTermOfOnePercentIsFoundUnderALinearOne) {
  for (int trial = 0; trial < trials; ++trial) {
    const double a = whole(0, 100000);
    const double b = whole(20, 2000);
    const GrowthFit fit = fit_of(five, [&](double n) { return a + (b * n * (1 + (n / 1.6e6))); });
    EXPECT_EQ(fit.text(), "n^2") << a << " " << b;
    EXPECT_NEAR(fit.curve.at(1.6e6) / (a + (2 * b * 1.6e6)), 1, 0.01);
  }
}

TEST_F(Fit, NoiseRarelyMakesALinearCostSteep) {
  const auto is_named = [](const GrowthFit& fit) { return fit.outgrows == Outgrows::yes; };
  for (const Sizes& sizes : {three, five}) {
    for (const double share : {0.001, 0.03, 0.15}) {
      EXPECT_LE(how_often(200, sizes, [&](double n) { return noisy(20 * n, share); }, is_named), 4) << share;
    }
  }
}

TEST_F(Fit, NoiseDoesNotHideASteepCost) {
  const auto is = [](GrowthKind kind) {
    return [kind](const GrowthFit& fit) { return fit.outgrows == Outgrows::yes && fit.growth.kind == kind; };
  };
  EXPECT_GE(how_often(100, three, [&](double n) { return noisy(n * n, 0.02); }, is(GrowthKind::quadratic)), 95);
  EXPECT_GE(how_often(100, five, [&](double n) { return noisy(n * n, 0.1); }, is(GrowthKind::quadratic)), 90);
  EXPECT_GE(how_often(100, five, [&](double n) { return noisy(n * std::log(n), 0.005); }, is(GrowthKind::n_log_n)), 95);
}

TEST_F(Fit, StepsThresholdsAndFastPathsAreLinear) {
  for (int trial = 0; trial < trials; ++trial) {
    const Sizes& sizes = four_or_more[trial % four_or_more.size()];
    const double first_capacity = whole(8, 15);
    const double threshold = whole(1, 1400);
    const auto capacity = [&](double n) {
      return first_capacity * std::exp2(std::ceil(std::log2(n / first_capacity)));
    };
    SCOPED_TRACE(testing::Message() << first_capacity << " " << threshold << " up to " << sizes.back());
    EXPECT_EQ(fit_of(sizes, [&](double n) { return 9 * capacity(n); }).outgrows, Outgrows::no);
    EXPECT_EQ(fit_of(sizes, [&](double n) { return 9 * (n - std::ceil(std::log2(n))); }).outgrows, Outgrows::no);
    EXPECT_EQ(fit_of(five, [&](double n) { return n + (9 * std::max(n - threshold, 0.0)); }).text(), "n");
  }
}

TEST_F(Fit, OtherClasses) {
  EXPECT_EQ(fit_of(five, [](double n) { return 12 * std::log2(n); }).text(), "log n");
  EXPECT_EQ(fit_of(five, [](double n) { return 5 * n * std::floor(std::sqrt(n)); }).text(), "n^1.5");
  EXPECT_EQ(fit_of(five, [](double n) { return 1e8 / n; }).exponent, -1);
  EXPECT_EQ(fit_of({15, 18, 21, 24}, [](double n) { return 9 * std::pow(1.618, n); }).text(), "exponential");
  EXPECT_EQ(fit_of({1, 2, 30, 1'000'000'000}, [](double n) { return 4 * n * n; }).text(), "n^2");
}

TEST_F(Fit, WhatCannotBeKnownIsNotClaimed) {
  const GrowthFit two = fit_growth(Sizes{1000, 2000}, Costs{3'000'000, 12'000'000}, least_excess);
  EXPECT_EQ(two.exponent, 2);
  EXPECT_FALSE(two.is_certain);
  EXPECT_NE(two.outgrows, Outgrows::no);

  const GrowthFit three_terms = fit_of(three, [](double n) { return 150'000 + (100 * n) + (n * n / 20); });
  EXPECT_FALSE(three_terms.is_certain) << three_terms.text();

  for (const Costs& tiny : {Costs{3, 12, 48}, Costs{1, 9, 100}, Costs{0, 0, 40}, Costs{40, 40, 90}, Costs{90, 0, 0}}) {
    const GrowthFit fit = fit_growth(three, tiny, least_excess);
    EXPECT_EQ(fit.outgrows, Outgrows::no) << tiny.back();
    EXPECT_LE(fit.exponent, 1.25) << tiny.back();
  }
  for (const Costs& leap : {Costs{0, 0, 0, 0, 90000}, Costs{1000, 2000, 4000, 8000, 90000}, Costs{0, 0, 1, 36, 1476}}) {
    const GrowthFit fit = fit_growth(five, leap, least_excess);
    EXPECT_EQ(fit.text(), "irregular");
    EXPECT_EQ(fit.outgrows, Outgrows::maybe);
    EXPECT_FALSE(fit.exponent);
  }
}

TEST_F(Fit, RealCostsThatOnlyLookQuadraticAreNotCertain) {
  const Costs partition_of_std_sort{11230, 24334, 51327, 117725, 293444};
  EXPECT_EQ(fit_growth(five, partition_of_std_sort, least_excess).text(), "n^2 or n log n");
  const Costs malloc_under_perl{1332, 2024, 4792};
  EXPECT_EQ(fit_growth(three, malloc_under_perl, least_excess).outgrows, Outgrows::maybe);
}

bool names_quadratic(const GrowthFit& fit) { return fit.text().find("n^2") != std::string::npos; }

TEST_F(Fit, ACostThatSteepensAtEveryStepIsNotCertainlyLinear) {
  const Costs noisy_with_small_square{612960, 1225990, 2463798, 4975516};
  const GrowthFit fit = fit_growth(Sizes{1000, 2000, 4000, 8000}, noisy_with_small_square, least_excess);
  EXPECT_EQ(fit.text(), "n or n^2");
  EXPECT_EQ(fit.outgrows, Outgrows::maybe);
  EXPECT_EQ(fit_growth(Sizes{1000, 3000, 10000}, Costs{9216, 36864, 147456}, least_excess).outgrows, Outgrows::no);
}

TEST_F(Fit, ThreeSizesNeverRuleOutTheQuadraticTermThatBendsThem) {
  for (int trial = 0; trial < 10 * trials; ++trial) {
    const double a = whole(0, 1) * whole(1, 200'000);
    const double b = whole(50, 2000);
    const double c = b / 4000 * std::pow(10, whole(-200, 100) / 100);
    const GrowthFit fit = fit_of(three, [&](double n) { return a + (b * n) + (c * n * n); });
    EXPECT_TRUE(names_quadratic(fit)) << fit.text() << ": " << a << " " << b << " " << c;
  }
  EXPECT_FALSE(fit_growth(three, Costs{500'000, 1'010'000, 2'000'000}, least_excess).is_certain);
}

TEST_F(Fit, AnExponentIsNoSteeperThanItsClass) {
  const Costs late_start_in_malloc{128, 1598, 4610};
  EXPECT_FALSE(fit_growth(three, late_start_in_malloc, least_excess).exponent);
  for (const Sizes& sizes : {Sizes{1000, 2000}, three, five}) {
    for (int trial = 0; trial < 5 * trials; ++trial) {
      const double start = whole(0, 990);
      const GrowthFit fit = fit_of(sizes, [&](double n) { return noisy(9 * (n - start), 0.05); });
      if (fit.growth.is_faster_than_input()) continue;
      EXPECT_LE(fit.exponent, 1.25) << fit.text() << " from " << start;
    }
  }
}

TEST_F(Fit, AnyCostsGiveFiniteAnswers) {
  for (int trial = 0; trial < 5 * trials; ++trial) {
    Sizes sizes{std::llround(whole(1, 3))};
    for (double more = whole(1, 13); more > 0; --more)
      sizes.push_back(sizes.back() + std::llround(std::exp2(whole(0, 40))));
    const double bits = whole(1, 62);
    const GrowthFit fit =
        fit_of(sizes, [&](double) { return std::exp2(whole(0, static_cast<int>(bits))) - whole(0, 2); });
    EXPECT_TRUE(std::isfinite(fit.exponent.value_or(0)));
    EXPECT_TRUE(std::isfinite(fit.curve.at(static_cast<double>(sizes.back()))));
    EXPECT_EQ(fit.exponent.has_value(), fit.growth.kind != GrowthKind::irregular);
  }
}

/// The size for each cost, or 0 where it has none.
Sizes takeovers_of(const std::vector<Cost>& costs) {
  std::vector<GrowthRow> rows;
  rows.reserve(costs.size());
  for (const Cost& cost : costs) rows.push_back({.costs = costs_at(five, cost), .fit = fit_of(five, cost)});
  find_takeovers(rows, five);
  Sizes sizes;
  for (const GrowthRow& row : rows) sizes.push_back(row.takeover ? row.takeover->size : 0);
  return sizes;
}

TEST(Takeover, IsWhereARowEqualsAllThatIsSlower) {
  const Cost linear = [](double n) { return 4150 * n; };
  const Cost square = [](double n) { return n * n / 100; };
  EXPECT_THAT(takeovers_of({linear, square}), ElementsAre(0, 420'000));
  EXPECT_THAT(takeovers_of({linear, square, square, square}), ElementsAre(0, 420'000, 420'000, 420'000));
  EXPECT_THAT(takeovers_of({[&](double n) { return linear(n) + square(n); }}), ElementsAre(420'000));
  EXPECT_THAT(takeovers_of({linear, [](double n) { return n * n; }}), ElementsAre(0, 8000));
  EXPECT_THAT(takeovers_of({linear, [](double n) { return n * std::log2(n); }}), ElementsAre(0, 0));
}

std::vector<std::string> families_of(const std::vector<std::string>& names) {
  std::vector<std::string> texts;
  for (const CaseFamily& family : case_families(names))
    texts.push_back(family.name + " " + testing::PrintToString(family.sizes));
  return texts;
}

TEST(CaseFamilies, NamesThatDifferInASize) {
  EXPECT_THAT(families_of({"BM_Sum/512", "BM_Sum/64", "BM_Other/64", "BM_Sum/0"}),
              ElementsAre("BM_Sum/{n} { 64, 512 }"));
  EXPECT_THAT(families_of({"Read/size=4KB", "Read/size=1MiB", "Read/size=512B"}),
              ElementsAre("Read/size={n} { 512, 4096, 1048576 }"));
  EXPECT_THAT(families_of({"t.py::test[1e3-a]", "t.py::test[10k-a]"}),
              ElementsAre("t.py::test[{n}-a] { 1000, 10000 }"));
  EXPECT_THAT(families_of({"Fib10", "Fib20", "Fib30"}), ElementsAre("Fib{n} { 10, 20, 30 }"));
  EXPECT_THAT(families_of({"M/8x8", "M/16x16"}), ElementsAre("M/{n}x{n} { 8, 16 }"));
  EXPECT_THAT(families_of({"M/8/8", "M/8/64", "M/64/64"}),
              ElementsAre("M/8/{n} { 8, 64 }", "M/{n}/64 { 8, 64 }", "M/{n}/{n} { 8, 64 }"));
  EXPECT_THAT(families_of({"B/8/threads:8", "B/64/threads:8"}), ElementsAre("B/{n}/threads:8 { 8, 64 }"));
}

TEST(CaseFamilies, NumbersThatAreNoSizes) {
  EXPECT_THAT(
      families_of({"B/threads:1", "B/threads:2", "B #2", "B #3", "dump 1", "dump 2", "Parse", "Parse-2", "Parse-4",
                   "S<int8_t>", "S<int16_t>", "S<int32_t>", "s/u8", "s/u16", "s/u32", "V1", "V2", "p=0.25", "p=0.5"}),
      IsEmpty());
}

}  // namespace
}  // namespace whittle
