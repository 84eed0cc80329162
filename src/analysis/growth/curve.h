#pragma once

#include <cmath>
#include <compare>
#include <map>

namespace whittle {

/// A function of the size n: n^power, times ln n if `logarithm`, times e^(rate * (n - origin)).
struct CurveTerm {
  double power = 0;
  bool logarithm = false;
  double rate = 0;
  double origin = 0;

  [[nodiscard]] double at(double size) const {
    return std::pow(size, power) * (logarithm ? std::log(size) : 1) * std::exp(rate * (size - origin));
  }
  auto operator<=>(const CurveTerm&) const = default;
};

/// A cost as a function of the size, for sizes that were not measured.
struct Curve {
  std::map<CurveTerm, double> coefficients;

  static Curve proportional(double size, double cost) { return {{{{.power = 1}, cost / size}}}; }

  [[nodiscard]] double at(double size) const {
    double sum = 0;
    for (const auto& [term, coefficient] : coefficients) sum += coefficient * term.at(size);
    return sum;
  }
  void add(const Curve& other) {
    for (const auto& [term, coefficient] : other.coefficients) coefficients[term] += coefficient;
  }
};

}  // namespace whittle
