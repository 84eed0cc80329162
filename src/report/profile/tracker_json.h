#pragma once

// A profile's totals for the services that track benchmarks over time. Each region is a benchmark too, "NAME/REGION".

#include <string>

#include "profile/profile.h"

namespace whittle {

/// Bencher Metric Format.
std::string bencher_json(const Profile& profile, const std::string& name);

/// For github-action-benchmark's `customSmallerIsBetter`.
std::string github_benchmark_json(const Profile& profile, const std::string& name);

}  // namespace whittle
