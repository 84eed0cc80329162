// The operations of pagepack.h with a choice of method, for comparing methods. Every strategy gives the same bytes and
// the same errors for the versions that it serves, and PAGEPACK_BAD_VERSION for the others.
#pragma once

#include <span>
#include <string_view>

#include "pagepack.h"

namespace pagepack {

struct Method;

struct PAGEPACK_API Strategy {
  std::string_view name;
  const Method* method;

  // Sorting gives the layout of versions up to 13, the scratch buffer that of 14 and later, and the fast path both.
  bool serves(int postgres_major) const;

  int repair_fragmentation(void* page, int postgres_major) const;
  int index_multi_delete(void* page, const uint16_t* items, int count, int postgres_major) const;
  int index_delete_no_compact(void* page, const uint16_t* items, int count, int postgres_major) const;
  int index_tuple_delete(void* page, uint16_t item, int postgres_major) const;
  int index_tuple_delete_no_compact(void* page, uint16_t item, int postgres_major) const;
};

// The strategies of 2014, then the fast path for each instruction set that this CPU has. pagepack.h uses the last.
PAGEPACK_API std::span<const Strategy> strategies();

// Null if there is none of this name, or this CPU cannot run it.
PAGEPACK_API const Strategy* find_strategy(std::string_view name);

}  // namespace pagepack
