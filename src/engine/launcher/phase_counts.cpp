#include "engine/launcher/phase_counts.h"

#include <ranges>

namespace whittle::launcher {

using protocol::no_number;
using protocol::outside_choice;

const SpaceLog::Phase* PhaseCounts::ending_of(uint32_t phase) const {
  static const SpaceLog::Phase without_request;
  const auto ended = log_.ended_phases().find(phase & ~outside_choice);
  if (ended != log_.ended_phases().end()) return &ended->second;
  return have_all_ended_ ? &without_request : nullptr;
}

bool PhaseCounts::is_kept(uint32_t phase) const {
  if (phase == no_number) return false;
  const SpaceLog::Phase* ending = ending_of(phase);
  if ((phase & outside_choice) != 0) return ending != nullptr && ending->chosen;
  return ending == nullptr || !ending->discarded;
}

Count PhaseCounts::instructions() const {
  Count sum = 0;
  for (const Generation& generation : log_.generations()) {
    for (const auto& [bank, leases] : generation.leases_by_bank()) {
      if (is_kept(leases.front().phase)) sum += BankReader(arena_, generation).instructions(bank);
    }
  }
  for (const auto& [phase, gains] : undecided_) {
    if (!is_kept(phase)) continue;
    for (const auto& [earner, gain] : gains.by_earner) sum += gain.totals[index("Ir"_event)];
  }
  return sum;
}

void PhaseCounts::credit(uint32_t phase, Gains gains) {
  // A region's full name is "dump/outer/inner", with whichever of those there are.
  const auto full_name = [&dump = ending_of(phase)->dump_name](const std::string& region) {
    return dump + (dump.empty() || region.empty() ? "" : "/") + region;
  };
  for (auto& [region, sites] : gains.sites_by_region) {
    if (const std::string name = full_name(region); !name.empty())
      totals_.cases.add(name, ending_of(phase)->dump_name, ending_of(phase)->started_in, std::move(sites));
  }
  for (const auto& [earner, gain] : gains.by_earner) {
    const std::string name = full_name(earner.region);
    protocol::Totals& of_thread = totals_.threads[{earner.process, earner.thread}].totals;
    protocol::Totals& of_region = name.empty() ? totals_.outside_regions : totals_.regions[name].totals;
    for (size_t event = 0; event < event_table.size(); ++event) {
      of_thread[event] += gain.totals[event];
      of_region[event] += gain.totals[event];
      totals_.all[event] += gain.totals[event];
    }
    if (!earner.region.empty()) totals_.regions[name].entries += gain.entries;
  }
  for (const auto& [number, calls] : gains.system_calls) totals_.system_calls[number] += calls;
}

void PhaseCounts::settle_ended() {
  for (auto next = undecided_.begin(); next != undecided_.end();) {
    auto& [phase, gains] = *next;
    const bool has_ended = ending_of(phase) != nullptr;
    if (has_ended && is_kept(phase)) {
      for (const SiteCounts& sites : gains.sites_by_region | std::views::values) totals_.sites.add_all(sites);
      credit(phase, std::move(gains));
    }
    next = has_ended ? undecided_.erase(next) : std::next(next);
  }
}

void PhaseCounts::end_all() {
  have_all_ended_ = true;
  for (const SpaceLog::Phase& phase : log_.ended_phases() | std::views::values) {
    if (phase.dump_name.empty() || phase.iterations == 0) continue;
    ++totals_.regions[phase.dump_name].entries;
    if (totals_.settings.harness == protocol::Harness::none) continue;
    BenchmarkFate& benchmark = totals_.benchmarks[phase.dump_name];
    ++benchmark.times_counted;
    benchmark.iterations += phase.iterations;
  }
}

void PhaseCounts::harvest(const Generation& generation, CodeCounts& counts) {
  settle_ended();
  const BankReader reader(arena_, generation);
  CodeCounts apart(generation, nullptr);
  CodeCounts instead(generation, &totals_.shelves);
  std::vector<CounterSteps> unkept;
  for (const auto& [bank, leases] : generation.leases_by_bank()) {
    const uint32_t phase = leases.front().phase;
    const std::string& region = leases.front().region_name;
    if (phase != no_number && ending_of(phase) == nullptr) {
      Gains& gains = undecided_[phase];
      SiteCounts& sites = gains.sites_by_region.try_emplace(region, SiteCounts::Merging::at_once).first->second;
      instead.spread_apart(reader.read(bank, gains), sites);
    } else if (is_kept(phase)) {
      Gains gains;
      const std::vector<CounterSteps> counted = reader.read(bank, gains);
      counts.add(counted);
      const bool is_named = !region.empty() || !ending_of(phase)->dump_name.empty();
      if (is_named) apart.spread_apart(counted, gains.sites_by_region[region]);
      credit(phase, std::move(gains));
    } else if (generation.has_lessons()) {
      reader.add_unstored_counters(bank, unkept);
    }
  }
  // Code that is not counted must be translated all the same, so the store is told of it too.
  SiteCounts ignored;
  if (!unkept.empty()) instead.spread_apart(unkept, ignored);
}

}  // namespace whittle::launcher
