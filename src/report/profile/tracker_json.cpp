#include "report/profile/tracker_json.h"

#include "analysis/rollup/cases.h"
#include "output/json_writer.h"

namespace whittle {
namespace {

using Measure = TrackedBenchmark::Measure;

std::string measure_name(const std::string& event) {
  const EventRow* const row = find_event_row(event);
  return row == nullptr || row->tracker_name.empty() ? event : std::string(row->tracker_name);
}

}  // namespace

std::vector<TrackedBenchmark> tracked_benchmarks(const Profile& profile, const std::string& name) {
  std::vector<TrackedBenchmark> benchmarks;
  const auto add = [&](std::string full_name, const Costs& costs) {
    TrackedBenchmark& benchmark = benchmarks.emplace_back(TrackedBenchmark{std::move(full_name)});
    for (size_t event = 0; event < costs.size(); ++event) {
      benchmark.measures.push_back({measure_name(profile.events[event]), costs[event]});
    }
  };
  add(name, profile.totals());
  if (!profile.objects.empty() && profile.objects.front().sizes) {
    benchmarks.front().measures.push_back({"code-bytes", profile.objects.front().sizes->text});
  }
  for (const Region& region : profile.regions) {
    if (region.entries == 0) continue;
    Costs costs = region.costs;
    if (is_of_harness(profile)) {
      const Case* const each = find_case(profile, region.name);
      if (each == nullptr) continue;
      costs = totals_of(*each);
      for (Count& cost : costs) cost = for_iterations(cost, each->iterations);
    }
    add(name + '/' + region.name, costs);
  }
  return benchmarks;
}

std::string bencher_json(std::span<const TrackedBenchmark> benchmarks) {
  JsonWriter json;
  json.object([&] {
    for (const TrackedBenchmark& benchmark : benchmarks) {
      json.key(benchmark.name).object([&] {
        for (const Measure& measure : benchmark.measures) {
          json.key(measure.name).object([&] { json.field("value", measure.value); });
        }
      });
    }
  });
  return json.take() + '\n';
}

std::string github_benchmark_json(std::span<const TrackedBenchmark> benchmarks) {
  JsonWriter json;
  json.array([&] {
    for (const TrackedBenchmark& benchmark : benchmarks) {
      for (const Measure& measure : benchmark.measures) {
        // The action tells series apart by name alone.
        const bool first = &measure == &benchmark.measures.front();
        json.object([&] {
          json.field("name", first ? benchmark.name : benchmark.name + " (" + measure.name + ')');
          json.field("unit", measure.name);
          json.field("value", measure.value);
        });
      }
    }
  });
  return json.take() + '\n';
}

}  // namespace whittle
