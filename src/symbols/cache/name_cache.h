#pragma once

#include <absl/container/flat_hash_map.h>

#include "symbols/cache/symbol_cache.h"
#include "symbols/elf/packed.h"

namespace whittle {

/// The demangled names that earlier runs needed for the object at one path. Demangling is a third of the work of naming
/// C++ code. A name is found by the hash of its symbol, so it stays right however the object changes.
class NameCache {
 public:
  explicit NameCache(std::string_view object_path) : subject_("names of " + std::string(object_path)) {}

  /// As `whittle::demangled`.
  std::string demangled(std::string_view symbol);

  /// Writes the names to the symbol cache, if enough of them are new to pay for that.
  void save();

 private:
  struct Entry {
    uint64_t hash_high = 0;
    uint64_t hash_low = 0;
    uint32_t offset = 0;
    uint32_t size = 0;
  };

  std::string subject_;
  std::optional<SymbolCache> cache_;  ///< It is opened for the first mangled name.
  std::span<const Entry> stored_;     ///< Sorted by `hash_high`.
  std::span<const char> stored_text_;
  size_t hits_ = 0;
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, Entry> added_;
  std::string added_text_;
};

}  // namespace whittle
