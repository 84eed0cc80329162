#include "engine/launcher/bank_reader.h"

namespace whittle::launcher {

using protocol::no_number;

bool BankReader::is_kept(uint32_t phase) const {
  if (phase == no_number) return false;
  const auto ended = log_.ended_phases().find(phase & ~protocol::outside_choice);
  const bool has_ended = ended != log_.ended_phases().end();
  if ((phase & protocol::outside_choice) != 0) return has_ended && ended->second.chosen;
  return !has_ended || !ended->second.discarded;
}

// Pages that were never touched are skipped. With many regions, that is most of each bank.
template <typename Visit>
void BankReader::read_bank(uint32_t bank, Visit visit) const {
  const uint64_t start = protocol::space_offset(space_) + protocol::bank_offset(bank);
  const uint64_t end = start + (log_.sizes().counters * sizeof(int64_t));
  std::array<int64_t, 2048> buffer;
  for (uint64_t offset = arena_.next_used(start); offset < end; offset = arena_.next_used(offset + sizeof buffer)) {
    const std::span piece = std::span(buffer).first(std::min(buffer.size(), (end - offset) / sizeof(int64_t)));
    arena_.read(offset, std::as_writable_bytes(piece));
    const auto first = static_cast<uint32_t>((offset - start) / sizeof(int64_t));
    for (uint32_t each = 0; each < piece.size(); ++each) {
      if (piece[each] != 0) visit(first + each, piece[each]);
    }
  }
}

Count BankReader::instructions() {
  protocol::Totals totals{};
  for (const auto& [bank, leases] : log_.leases_by_bank()) {
    if (!is_kept(leases.front().phase)) continue;
    read_bank(bank, [&](uint32_t counter, int64_t steps) { log_.add_steps(totals, counter, steps); });
  }
  return totals[index("Ir"_event)];
}

std::string BankReader::name_of(uint32_t phase, uint32_t region) const {
  const auto ended = log_.ended_phases().find(phase & ~protocol::outside_choice);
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

void BankReader::harvest(RunTotals& totals, std::span<int64_t> sums) {
  for (const auto& [bank, leases] : log_.leases_by_bank()) {
    const uint32_t phase = leases.front().phase;
    if (!is_kept(phase)) continue;
    protocol::Totals at_end{};
    read_bank(bank, [&](uint32_t counter, int64_t steps) {
      log_.add_steps(at_end, counter, steps);
      sums[counter] += steps;
      if (counter < protocol::system_call_counters) totals.system_calls[counter] += steps;
      const std::optional<uint32_t> region = log_.region_entered_by(counter);
      if (region && phase < protocol::outside_choice) totals.regions[name_of(phase, *region)].entries += steps;
    });
    for (size_t each = 0; each < leases.size(); ++each) {
      credit(totals, leases[each], each + 1 < leases.size() ? leases[each + 1].totals_before : at_end);
    }
  }
  for (const auto& [number, phase] : log_.ended_phases()) {
    if (!phase.dump_name.empty()) ++totals.regions[phase.dump_name].entries;
  }
}

}  // namespace whittle::launcher
