#include "clock/clock_verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "output/units.h"

namespace whittle::clock {
namespace {

using Advice = std::vector<std::string>;

constexpr const char* read_kernel_log = "See what the kernel found with `sudo dmesg | grep -i -e clocksource -e tsc`.";
constexpr const char* do_not_force_tsc =
    "Do not force a TSC that the kernel has rejected (as `tsc=reliable` does): time can then jump, even backwards.";

/// Sources that programs can read without entering the kernel, the cheapest first.
constexpr std::array<std::string_view, 4> fast_sources = {"tsc", "arch_sys_counter", "kvm-clock",
                                                          "hyperv_clocksource_tsc_page"};

std::string how_to_switch(std::string_view source) {
  return fmt::format(
      "Switch to {0} with `echo {0} | sudo tee /sys/devices/system/clocksource/clocksource0/current_clocksource` (on "
      "the host, if this is a container), and test again. To keep it, boot with `clocksource={0}`. whittle never "
      "changes it.",
      source);
}

Advice advice_for_better_source(const ClockSources& sources) {
  for (const std::string_view source : fast_sources) {
    if (source == sources.current) {
      return {fmt::format("{} is already the best source on offer, so look for a hypervisor or sandbox that intercepts "
                          "reads, or a preloaded library.",
                          source),
              "The source is set in /sys/devices/system/clocksource/clocksource0/current_clocksource.",
              do_not_force_tsc};
    }
    if (std::ranges::count(sources.available, source) > 0) return {how_to_switch(source), do_not_force_tsc};
  }
  return {fmt::format("The kernel offers no fast source; it drops a TSC that it finds unstable. {}", read_kernel_log),
          "Update the firmware, or have the hypervisor pass on an invariant TSC. Once /sys/devices/system/clocksource/"
          "clocksource0/available_clocksource lists a better source, write its name to current_clocksource there.",
          do_not_force_tsc};
}

Advice advice_for_broken_order(const Clock& clock, const ClockSources& sources) {
  if (clock.kind == ClockKind::calendar) {
    return {
        "Someone or a time daemon may have set the date during the test; test again. Measure durations with "
        "CLOCK_MONOTONIC, which cannot be set."};
  }
  if (clock.kind == ClockKind::counter && sources.current != "tsc" && sources.current != "arch_sys_counter") {
    return {"The kernel does not use this counter; programs should not read it directly either.", do_not_force_tsc};
  }
  Advice advice = {fmt::format("Do not trust timings from this machine. {}", read_kernel_log)};
  const auto other = std::ranges::find_if(sources.available, [&](const auto& name) { return name != sources.current; });
  if (other != sources.available.end()) advice.push_back(how_to_switch(*other));
  advice.emplace_back(do_not_force_tsc);
  return advice;
}

bool is_coarse(const ClockSample& sample) {
  const bool mostly_stands_still =
      up_to_cutoff(sample.differences_ns, 50).size() == 1 && sample.differences_ns.contains(0);
  return !sample.step_ns || (*sample.step_ns > 990 && mostly_stands_still);
}

std::optional<ClockJudgement> judge_order(const ClockCheck& check) {
  for (const ClockResult& result : check.clocks) {
    if (result.sample.backwards == 0) continue;
    const std::string times = result.sample.backwards == 1
                                  ? "once, by"
                                  : with_commas(static_cast<int64_t>(result.sample.backwards)) + " times, by up to";
    return ClockJudgement{ClockVerdict::backwards,
                          fmt::format("The clock {} went backwards {} {}.", result.clock.name, times,
                                      format_ns(result.sample.largest_step_back_ns)),
                          advice_for_broken_order(result.clock, check.sources)};
  }
  for (const ClockResult& result : check.clocks) {
    if (!result.across_cores || result.across_cores->backwards == 0) continue;
    const CoreOrder& order = *result.across_cores;
    return ClockJudgement{
        ClockVerdict::skewed,
        fmt::format("The cores disagree: by the clock {}, CPU {} is at least {} behind CPU {}, so time goes backwards "
                    "for a thread that moves between them.",
                    result.clock.name, order.cpu_behind, format_ns(order.largest_skew_ns), order.cpu_ahead),
        advice_for_broken_order(result.clock, check.sources)};
  }
  return std::nullopt;
}

ClockJudgement judge_quality(const ClockCheck& check) {
  const ClockResult& main = check.clocks.front();
  const ClockSample& sample = main.sample;
  if (is_coarse(sample)) {
    return {ClockVerdict::coarse,
            sample.step_ns ? fmt::format("The clock moves in steps of {}, so anything shorter is timed as nothing or "
                                         "as a whole step.",
                                         format_ns(*sample.step_ns))
                           : "The clock did not move at all during the test.",
            advice_for_better_source(check.sources)};
  }
  const std::string figures =
      fmt::format("A read costs {}{} and {:.2f}% of differences are under 1 µs", format_ns(sample.ns_per_read),
                  main.system_call == true ? ", as a system call," : "", 100 * sample.share_under_microsecond());
  if (sample.ns_per_read < good_read_ns && sample.share_under_microsecond() > good_share_under_microsecond) {
    return {ClockVerdict::good, figures + ". No clock went backwards.", {"There is nothing to change."}};
  }
  ClockJudgement slow{ClockVerdict::slow,
                      figures + fmt::format("; good is under {} ns and over {:.0f}%.", good_read_ns,
                                            100 * good_share_under_microsecond),
                      advice_for_better_source(check.sources)};
  slow.advice.emplace_back("Until then, keep timing out of hot loops: use EXPLAIN (ANALYZE, TIMING OFF).");
  return slow;
}

std::vector<std::string> clock_warnings(const ClockCheck& check) {
  constexpr double most_ordinary_ppm = 500;  // The kernel's limit on a time daemon's lasting correction.
  std::vector<std::string> warnings;
  if (check.interrupted) warnings.emplace_back("interrupted; the verdict covers only what was tested until then");
  if (const ClockSample& main = check.clocks.front().sample; main.was_preempted()) {
    warnings.push_back(preemption_warning(main));
  }
  const auto drifting = std::ranges::find_if(check.clocks, [&](const ClockResult& result) {
    return result.drift && std::abs(result.drift->ppm) > most_ordinary_ppm + result.drift->uncertainty_ppm;
  });
  if (drifting != check.clocks.end()) {
    warnings.push_back(fmt::format(
        "{} drifted by {:+.0f} ppm against the kernel's raw clock; a time daemon may be correcting it, so test again "
        "later",
        drifting->clock.name, drifting->drift->ppm));
  }
  return warnings;
}

}  // namespace

std::string_view name_of(ClockVerdict verdict) {
  constexpr std::array names = {"good", "slow", "coarse", "skewed", "backwards"};
  return names.at(static_cast<size_t>(verdict));
}

ClockJudgement judge_clocks(const ClockCheck& check) {
  ClockJudgement judgement = judge_order(check).value_or(judge_quality(check));
  judgement.warnings = clock_warnings(check);
  return judgement;
}

std::string preemption_warning(const ClockSample& sample) {
  return fmt::format(
      "the core was busy: with preemption by other work a read averaged {}; the cost given, {}, leaves that out",
      format_ns(sample.ns_per_read_with_preemption), format_ns(sample.ns_per_read));
}

}  // namespace whittle::clock
