#pragma once

// Holds the translations of one address space. It only grows: code that is dropped stays where it is, so another
// thread may still be running it, and a signal handler may search it without a lock.

#include <optional>

#include "engine/runtime/thread.h"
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
/// Makes every return to `address` enter the runtime.
void watch_returns_to(Address address);

/// Changes whenever translations are dropped.
uint32_t cache_generation();

constexpr bool is_in_cache(Address address) { return address >= HOT_CODE && address < DIRECTORY_HEADS; }
/// Safe in a signal handler.
const Mark* mark_at(CacheAddress code);

/// Takes the thread out of a block at a place that has a mark: its registers and `pc` become the program's own, and
/// the block counts only as far as it ran.
void depart(Thread& thread, CacheAddress code);
/// The code at this mark no longer matches the program's.
void forget_unit(CacheAddress code);

/// Decodes the program's instruction at `address`, which has been translated.
const x86::Shape& shape_at(Address address);

}  // namespace whittle::engine
