#pragma once

#include <cstdint>

#include "x86/cache_address.h"

namespace whittle::x86 {

/// What a 32-bit field of emitted code holds, and so how it must change if that code is used in another process.
enum class Field : uint8_t {
  constant,
  cache_address,
  cache_distance,  ///< A distance is measured from the code that has the field.
  program_address,
  negated_program_address,
  program_distance,
  slot_distance,
  counter_distance,
  counter_offset,  ///< From the GS base.
  counter,         ///< Its number.
  counter_in_tag,  ///< The same, in the tag of an entry of the trace.
  place,
  place_in_tag,
};

struct MovingField {
  CacheAddress start;
  Field holds;
};

}  // namespace whittle::x86
