#pragma once

// How well each class of growth explains a few costs.
//
// The slope on a log-log plot will not do. At sizes of 1,000, 2,000 and 4,000, a merge sort has a slope of 1.14, and so
// has a line that costs 1000 n + n^2 / 12, which is ruinous at a million. Nor will the closest fit: three terms pass
// through any three points.
//
// So the classes are compared by Bayes' rule. A class has several formulas: its leading term, with each subset of the
// lower ones. A formula's evidence is the probability that it would have given these very costs, averaged over its
// coefficients and over the noise. The noise is unknown: most lines are exact to the instruction, and some follow
// random data. Each coefficient divides the evidence by the range that it might have had, so a term has to earn its
// place. Thus the line above fits b n + c n^2 exactly with a size to spare, which no other class can match; while a
// linear line with 5% of noise gains too little from any further term to become quadratic.
//
// Some costs follow no single formula, and would be taken for steep if nothing else could explain them:
//
//   - a table that doubles is linear, in steps;
//   - the smallest sizes may take another path, and are then left out;
//   - a cost may be steady until it jumps at the largest size, or have no order at all. Both are irregular.

#include <span>
#include <vector>

#include "analysis/growth/curve.h"
#include "analysis/growth/growth_class.h"

namespace whittle {

struct Explanation {
  GrowthClass growth;
  double probability = 0;
  Curve curve;                     ///< That of the class's best formula. Empty for an irregular cost.
  bool is_exact_doubling = false;  ///< The costs are just those of a table that doubles, which no curve shows.
};

/// An explanation for each class that has any, the likeliest first. There are two sizes or more, in rising order, and
/// every cost is a whole number above zero. A class that is faster than the input must account for `least_excess` more
/// than a linear cost would have come to.
std::vector<Explanation> explain_costs(std::span<const double> sizes, std::span<const double> costs,
                                       double least_excess);

}  // namespace whittle
