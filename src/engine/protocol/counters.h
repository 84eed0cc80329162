#pragma once

// What a counter stands for. Translated code only ever adds one to a counter; its meaning says what that is worth.

#include <array>
#include <cstdint>

#include "profile/events.h"

namespace whittle::protocol {

/// Stands where the number of a space, process, region, phase, object or call node could, and there is none.
constexpr uint32_t no_number = UINT32_MAX;

constexpr uint32_t max_counters = 1U << 24;
/// The first counters of every bank count system calls by number. The last of them takes all higher numbers.
constexpr uint32_t system_call_counters = 512;
/// The next counts the times that the region of the bank's lease is entered.
constexpr uint32_t entries_counter = system_call_counters;
/// The counters after those belong to translated code.
constexpr uint32_t fixed_counters = entries_counter + 1;

/// A count for each row of the table of events.
using Totals = std::array<int64_t, event_table.size()>;

/// The cost that follows from the path through the code alone. Reads and writes stay zero unless caches are simulated.
struct Work {
  int32_t instructions = 0;
  int16_t reads = 0;
  int16_t writes = 0;

  Work operator+(Work other) const {
    return {instructions + other.instructions, static_cast<int16_t>(reads + other.reads),
            static_cast<int16_t>(writes + other.writes)};
  }
  Work operator-() const { return {-instructions, static_cast<int16_t>(-reads), static_cast<int16_t>(-writes)}; }
  Work& operator+=(Work other) { return *this = *this + other; }
  bool operator==(const Work&) const = default;
};

/// One step of a counter is worth `weight` of `event`, and some reads and writes. So the totals of a bank are a dot
/// product, which needs no flow graph.
struct CounterMeaning {
  int32_t weight : 24;
  Event event : 8;
  int16_t reads = 0;
  int16_t writes = 0;

  static CounterMeaning of(Work work) { return {work.instructions, "Ir"_event, work.reads, work.writes}; }

  void add_to(Totals& totals, int64_t steps) const {
    if (steps == 0 || event == Event::none) return;
    totals[index(event)] += steps * weight;
    totals[index("Dr"_event)] += steps * reads;
    totals[index("Dw"_event)] += steps * writes;
  }
};

}  // namespace whittle::protocol
