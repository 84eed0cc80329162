#include "clock/differences.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace whittle::clock {
namespace {

/// Differences that are one value but for rounding.
struct Cluster {
  int64_t first = 0;
  int64_t last = 0;
  double count = 0;
  double sum = 0;
};

std::vector<Cluster> clusters_of(const DifferenceCounts& counts) {
  // A long step also varies by the kernel's corrections to the clock's rate.
  const auto slack = [](int64_t value) { return value < 100'000 ? 1 : value / 1000; };
  std::vector<Cluster> clusters;
  for (const auto& [value, count] : counts) {
    if (value == 0) continue;
    if (clusters.empty() || value - clusters.back().last > slack(value)) clusters.push_back({.first = value});
    clusters.back().last = value;
    clusters.back().count += static_cast<double>(count);
    clusters.back().sum += static_cast<double>(count) * static_cast<double>(value);
  }
  return clusters;
}

}  // namespace

void DifferenceTally::add_step_back(int64_t size) {
  ++steps_back_;
  largest_step_back_ = std::max(largest_step_back_, size);
}

void DifferenceTally::add_rare(int64_t difference) {
  if (difference < 0) {
    add_step_back(-difference);
    return;
  }
  // Hours of preemptions, each of another length, must not fill memory: past this, keep only the leading bits.
  constexpr size_t most_exact_values = 100'000;
  if (large_.size() >= most_exact_values && difference < large_.rbegin()->first) {
    const auto dropped_bits = std::bit_width(static_cast<uint64_t>(difference)) - 10;
    difference = difference >> dropped_bits << dropped_bits;
  }
  ++large_[difference];
}

DifferenceCounts DifferenceTally::counts() const {
  DifferenceCounts all = large_;
  for (uint64_t value = 0; value < small_limit; ++value) {
    if (small_[value] != 0) all[static_cast<int64_t>(value)] = small_[value];
  }
  return all;
}

uint64_t total_of(const DifferenceCounts& counts) {
  uint64_t total = 0;
  for (const auto& [value, count] : counts) total += count;
  return total;
}

std::vector<uint64_t> power_of_two_buckets(const DifferenceCounts& counts) {
  std::vector<uint64_t> buckets(1);
  for (const auto& [value, count] : counts) {
    buckets.resize(std::bit_width(static_cast<uint64_t>(value)) + 1);
    buckets.back() += count;
  }
  return buckets;
}

DifferenceCounts up_to_cutoff(const DifferenceCounts& counts, double percent) {
  const double wanted = static_cast<double>(total_of(counts)) * percent / 100;
  DifferenceCounts kept;
  uint64_t running = 0;
  for (const auto& [value, count] : counts) {
    kept[value] = count;
    running += count;
    if (static_cast<double>(running) >= wanted) break;
  }
  return kept;
}

std::optional<double> true_step(const DifferenceCounts& counts) {
  std::vector<Cluster> clusters = clusters_of(counts);
  if (clusters.empty()) return std::nullopt;
  // Rare clusters are placed too roughly to measure from.
  constexpr size_t trusted_clusters = 8;
  std::ranges::stable_sort(clusters, std::greater(), &Cluster::count);
  clusters.resize(std::min(clusters.size(), trusted_clusters));

  std::vector<double> centres = {0};
  for (const Cluster& cluster : clusters) {
    const bool wider_than_rounding = cluster.last - cluster.first > 2 && cluster.first < 100'000;
    if (cluster.first == 1 || wider_than_rounding) return 1;
    centres.push_back(cluster.sum / cluster.count);
  }
  std::ranges::sort(centres);
  double step = INFINITY;
  for (size_t index = 1; index < centres.size(); ++index) step = std::min(step, centres[index] - centres[index - 1]);
  return step;
}

}  // namespace whittle::clock
