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
  for (const auto& [phase, undecided] : undecided_) {
    if (!is_kept(phase)) continue;
    for (const auto& [earner, gain] : undecided.gains.by_earner) sum += gain.totals[index("Ir"_event)];
  }
  return sum;
}

// A region's full name is "dump/outer/inner", with whichever of those there are.
void PhaseCounts::credit(uint32_t phase, const Gains& gains) {
  const std::string& dump = ending_of(phase)->dump_name;
  for (const auto& [earner, gain] : gains.by_earner) {
    const std::string name = dump + (dump.empty() || earner.region.empty() ? "" : "/") + earner.region;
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
  std::erase_if(undecided_, [&](const auto& entry) {
    const auto& [phase, undecided] = entry;
    if (ending_of(phase) == nullptr) return false;
    if (is_kept(phase)) {
      credit(phase, undecided.gains);
      totals_.sites.add_all(undecided.sites);
    }
    return true;
  });
}

void PhaseCounts::end_all() {
  have_all_ended_ = true;
  for (const SpaceLog::Phase& phase : log_.ended_phases() | std::views::values) {
    if (!phase.dump_name.empty()) ++totals_.regions[phase.dump_name].entries;
  }
}

void PhaseCounts::harvest(const Generation& generation, CodeCounts& counts) {
  settle_ended();
  const BankReader reader(arena_, generation);
  std::map<uint32_t, CodeCounts> undecided_counts;
  for (const auto& [bank, leases] : generation.leases_by_bank()) {
    const uint32_t phase = leases.front().phase;
    if (phase != no_number && ending_of(phase) == nullptr) {
      reader.read(bank, undecided_[phase].gains,
                  undecided_counts.try_emplace(phase, generation).first->second.counters());
    } else if (is_kept(phase)) {
      Gains gains;
      reader.read(bank, gains, counts.counters());
      credit(phase, gains);
    }
  }
  for (auto& [phase, apart] : undecided_counts) std::move(apart).spread_with_inherited_over(undecided_[phase].sites);
}

}  // namespace whittle::launcher
