#pragma once

#include <vector>

#include "engine/protocol/arena.h"
#include "engine/protocol/records.h"
#include "engine/protocol/vdso.h"
#include "engine/translate/directory.h"

namespace whittle::engine {

/// Counters in the arena, with a private page for a thread's slots just below. A thread's GS base is `counters`.
struct Bank {
  uint32_t number = 0;
  int64_t* counters = nullptr;
  uint32_t phase = protocol::no_number;  ///< Nobody for a bank whose counts are thrown away.
};

/// A bank that a thread counts into while it is in one region.
struct Lease {
  Bank bank;
  uint32_t region = protocol::no_number;
  int64_t instructions_seen = 0;  ///< The bank's total when it was last added up.
  bool used = true;               ///< Since then.
};

struct OpenRegion {
  uint32_t region = protocol::no_number;
  uint32_t choice = protocol::no_number;  ///< The `--region` that this is or is within, as an offset in the settings.
  Address stack_pointer = 0;              ///< At a function's entry; 0 for a named region.
};

struct ThreadCounting {
  std::vector<Lease> leases;
  size_t current = 0;
  std::array<int64_t, SLOT_BYTES / sizeof(int64_t)> spare_slots{};  ///< For while it has no bank.
  int64_t* counters = nullptr;
  bool counted = false;
  bool collecting = true;  ///< What Callgrind's request toggles.
  int64_t instructions = 0;
  std::vector<OpenRegion> regions;
};

struct ProcessCounting {
  bool selected = true;
  bool started = true;
  bool collects_at_first = true;
  uint32_t phase = 0;
  uint32_t dumps = 0;
};

/// How to go on in the middle of a block that a signal interrupted.
struct Reentry {
  CacheAddress code = CacheAddress::none;
  uint32_t departure_counter = 0;
  uint32_t generation = 0;

  explicit operator bool() const { return code != CacheAddress::none; }
};

}  // namespace whittle::engine
