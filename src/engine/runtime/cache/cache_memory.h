#pragma once

// The fixed range that holds the code cache, its tables and its index. system/constants.h has the addresses.

#include "engine/runtime/system/constants.h"
#include "engine/translate/translator.h"

namespace whittle::engine {

inline uint8_t* memory_of(CacheAddress code) { return reinterpret_cast<uint8_t*>(value(code)); }

/// Maps the range and fills the landing tables with misses. Returns what translated code is to refer to.
Glue map_cache_memory();

CodeIndex index_in_cache_memory();
/// It never needs destroying.
Translator& new_translator(const TranslatorOptions& options, const CodeIndex& index);

/// Refuses the run unless one more fragment is sure to fit.
void check_cache_room(const Translator& translator, const CodeIndex& index);

}  // namespace whittle::engine
