#include "engine/launcher/bank_reader.h"

namespace whittle::launcher {

using protocol::no_number;

protocol::Totals BankReader::read_bank(uint32_t bank) {
  counters_.resize(log_.sizes().counters);
  arena_.read(protocol::space_offset(space_) + protocol::bank_offset(bank),
              std::as_writable_bytes(std::span(counters_)));
  return log_.totals_of(counters_);
}

Count BankReader::instructions() {
  Count sum = 0;
  for (const auto& [bank, leases] : log_.leases_by_bank()) {
    if (leases.front().phase != no_number) sum += read_bank(bank)[index("Ir"_event)];
  }
  return sum;
}

std::string BankReader::name_of(uint32_t phase, uint32_t region) const {
  const auto ended = log_.ended_phases().find(phase);
  std::string name = ended == log_.ended_phases().end() ? "" : ended->second.dump_name;
  if (region != no_number) name += (name.empty() ? "" : "/") + log_.region(region).name;
  return name;
}

void BankReader::credit(RunTotals& totals, const protocol::LeaseRecord& lease,
                        const protocol::Totals& totals_after) const {
  const std::string name = name_of(lease.phase, lease.region);
  protocol::Totals& of_thread = totals.threads[{lease.process, lease.thread}].totals;
  protocol::Totals& of_region = name.empty() ? totals.outside_regions : totals.regions[name].totals;
  for (size_t event = 0; event < event_table.size(); ++event) {
    const int64_t gained = totals_after[event] - lease.totals_before[event];
    of_thread[event] += gained;
    of_region[event] += gained;
    totals.all[event] += gained;
  }
}

void BankReader::count_entries(RunTotals& totals, uint32_t phase) const {
  for (uint32_t region = 0; region < log_.sizes().regions; ++region) {
    const int64_t entries = counters_[log_.region(region).entries_counter];
    if (entries != 0) totals.regions[name_of(phase, region)].entries += entries;
  }
}

void BankReader::harvest(RunTotals& totals, std::span<int64_t> sums) {
  for (const auto& [bank, leases] : log_.leases_by_bank()) {
    const uint32_t phase = leases.front().phase;
    const auto ended = log_.ended_phases().find(phase);
    if (phase == no_number || (ended != log_.ended_phases().end() && ended->second.discarded)) continue;

    const protocol::Totals at_end = read_bank(bank);
    for (size_t each = 0; each < leases.size(); ++each) {
      credit(totals, leases[each], each + 1 < leases.size() ? leases[each + 1].totals_before : at_end);
    }
    count_entries(totals, phase);
    for (uint32_t call = 0; call < protocol::system_call_counters; ++call) totals.system_calls[call] += counters_[call];
    for (size_t counter = 0; counter < counters_.size(); ++counter) sums[counter] += counters_[counter];
  }
  for (const auto& [number, phase] : log_.ended_phases()) {
    if (!phase.dump_name.empty()) ++totals.regions[phase.dump_name].entries;
  }
}

}  // namespace whittle::launcher
