#include "engine/launcher/bank_reader.h"

#include <ranges>

namespace whittle::launcher {

// Pages that were never touched are skipped. With many regions, that is most of each bank.
template <typename Visit>
void BankReader::for_each_counter(uint32_t bank, Visit visit) const {
  const uint64_t start = protocol::bank_offset(bank);
  const uint64_t end = start + (generation_.sizes().counters * sizeof(int64_t));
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

Count BankReader::instructions(uint32_t bank) const {
  protocol::Totals totals{};
  for_each_counter(bank, [&](uint32_t counter, int64_t steps) { generation_.add_steps(totals, counter, steps); });
  return totals[index("Ir"_event)];
}

void BankReader::add_unstored_counters(uint32_t bank, std::vector<CounterSteps>& list) const {
  for_each_counter(bank, [&](uint32_t counter, int64_t steps) {
    if (generation_.piece_with_counter(counter) == nullptr) list.push_back({counter, steps});
  });
}

std::vector<CounterSteps> BankReader::read(uint32_t bank, Gains& gains) const {
  std::vector<CounterSteps> counted;
  Gains::Gain after;
  for_each_counter(bank, [&](uint32_t counter, int64_t steps) {
    generation_.add_steps(after.totals, counter, steps);
    counted.push_back({counter, steps});
    if (counter < protocol::system_call_counters) gains.system_calls[counter] += steps;
    if (counter == protocol::entries_counter) after.entries = steps;
  });
  for (const Generation::Lease& lease : generation_.leases_by_bank().at(bank) | std::views::reverse) {
    Gains::Gain& gain = gains.by_earner[{lease.process, lease.thread, lease.region_name}];
    for (size_t event = 0; event < event_table.size(); ++event) {
      gain.totals[event] += after.totals[event] - lease.totals_before[event];
    }
    gain.entries += after.entries - lease.entries_before;
    after = {lease.totals_before, lease.entries_before};
  }
  return counted;
}

}  // namespace whittle::launcher
