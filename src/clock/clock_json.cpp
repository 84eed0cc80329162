#include "clock/clock_report.h"
#include "output/json_writer.h"

namespace whittle::clock {
namespace {

void write_differences(JsonWriter& json, const DifferenceCounts& differences, double cutoff_percent) {
  uint64_t limit = 1;
  json.key("histogram").objects(power_of_two_buckets(differences), [&](uint64_t count) {
    json.field("up_to_ns", limit - 1);
    json.field("count", count);
    limit *= 2;
  });
  json.key("differences").objects(up_to_cutoff(differences, cutoff_percent), [&](const auto& difference) {
    json.field("ns", difference.first);
    json.field("count", difference.second);
  });
  json.field("largest_difference_ns", differences.empty() ? 0 : differences.rbegin()->first);
}

/// An object, or null.
template <typename Part>
void write_if_present(JsonWriter& json, const std::optional<Part>& part, const auto& write_fields) {
  if (part) {
    json.object([&] { write_fields(*part); });
  } else {
    json.value(nullptr);
  }
}

void write_clock(JsonWriter& json, const ClockResult& result, double cutoff_percent) {
  const ClockSample& sample = result.sample;
  json.field("name", result.clock.name);
  json.field("ns_per_read", sample.ns_per_read);
  json.field("ns_per_read_with_preemption", sample.ns_per_read_with_preemption);
  json.field("step_ns", sample.step_ns);
  json.field("claimed_step_ns", result.clock.claimed_step_ns);
  json.field("reads", sample.reads);
  json.field("share_under_1us", sample.share_under_microsecond());
  json.field("backwards", sample.backwards);
  json.field("largest_step_back_ns", sample.largest_step_back_ns);
  json.field("system_call", result.system_call);
  write_if_present(json.key("drift"), result.drift, [&](const Drift& drift) {
    json.field("ppm", drift.ppm);
    json.field("uncertainty_ppm", drift.uncertainty_ppm);
  });
  write_if_present(json.key("across_cores"), result.across_cores, [&](const CoreOrder& order) {
    json.field("cores", order.cores);
    json.field("handoffs", order.handoffs);
    json.field("backwards", order.backwards);
    json.field("largest_skew_ns", order.largest_skew_ns);
    json.field("visible_skew_ns", order.visible_skew_ns);
  });
  write_differences(json, sample.differences_ns, cutoff_percent);
}

}  // namespace

std::string clock_json(const ClockCheck& check, const ClockJudgement& judgement, double cutoff_percent) {
  return json_report(judgement.warnings, [&](JsonWriter& json) {
    json.field("source", check.sources.current.empty() ? "unknown" : check.sources.current);
    json.field("available_sources", check.sources.available);
    json.field("verdict", name_of(judgement.verdict));
    json.field("reason", judgement.reason);
    json.field("advice", judgement.advice);
    json.field("complete", !check.interrupted);
    json.field("ns_per_timed_row", check.ns_per_timed_row());
    write_if_present(json.key("counter"), check.counter, [&](const CpuCounter& counter) {
      json.field("name", counter.name);
      json.field("invariant", counter.invariant);
      json.field("measured_khz", counter.measured_khz);
      json.field("stated_khz", counter.stated_khz);
    });
    json.key("clocks").objects(check.clocks, [&](const auto& result) { write_clock(json, result, cutoff_percent); });
  });
}

}  // namespace whittle::clock
