#pragma once

// Holds the translations of one address space. It only grows: code that is dropped stays where it is, so another
// thread may still be running it.

#include <optional>

#include "engine/translate/translation.h"
#include "x86/shape.h"

namespace whittle::engine {

void create_code_cache();

struct Destination {
  CacheAddress code = CacheAddress::none;  ///< None where the program cannot run what is there.
  Address fault_address = 0;               ///< Then the byte that it may not fetch, unless it is an invalid opcode.
  bool invalid_opcode = false;
  std::optional<Hook> region;
};

/// Finds or makes the translation of `address`. The next such arrival, or the branch that ends at `branch_end`, will
/// get there without the runtime.
Destination reach(Address address, Arrival arrival, CacheAddress branch_end);

// These need the space lock.
void forget_translations(Address begin, Address end);
/// Drops all translations. Those to come find their counters through the GS base alone.
void forget_near_counters();
/// Makes every return to `address` enter the runtime.
void watch_returns_to(Address address);

/// Changes whenever translations are dropped.
uint32_t cache_generation();

/// The code at this mark no longer matches the program's.
void forget_fragment(CacheAddress code);

/// In a stretch of copied code. Needs the space lock.
protocol::Work work_between(CacheAddress begin, CacheAddress end);
/// Decodes the program's instruction at `address`, which has been translated.
const x86::Shape& shape_at(Address address);

}  // namespace whittle::engine
