#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/elf/elf_file.h"

namespace whittle {

/// The numbered tables of one object: those built in this run, and those that earlier runs left on disk.
///
/// The file is replaced in one step and each table has a checksum, so concurrent runs and damage cost only time.
/// No failure here is an error. WHITTLE_NO_CACHE turns the disk off.
class SymbolCache {
 public:
  /// `sources` are the files that the tables are made from, and their content is the key. Null stands for one that is
  /// absent. They must outlive the cache, and must not have been given to libdw yet, which changes them in memory.
  explicit SymbolCache(std::vector<const ElfFile*> sources,
                       std::filesystem::file_time_type now = std::filesystem::file_time_type::clock::now());
  /// For tables that depend on nothing but the bytes of `subject`.
  explicit SymbolCache(std::string_view subject);
  SymbolCache(const SymbolCache&) = delete;
  SymbolCache& operator=(const SymbolCache&) = delete;
  ~SymbolCache();

  /// Both return a view of the table, which is aligned to 8 bytes and lasts as long as the cache.
  std::optional<std::string_view> find(uint32_t number);
  std::string_view add(uint32_t number, std::string block, bool for_disk);

  /// Writes the cache file if it has gained a table. Call `trim_symbol_cache` after the last.
  void save();

 private:
  struct StoredTable {
    uint64_t number;
    uint64_t checksum;
    uint64_t offset;
    uint64_t size;
  };
  struct Table {
    std::string_view bytes;
    uint64_t checksum = 0;
    bool for_disk = true;
    std::string owned;
  };

  void load(const Path& folder, std::string key);
  [[nodiscard]] std::string_view bytes_of(const StoredTable& stored) const;

  std::vector<const ElfFile*> sources_;
  std::string key_;
  std::string path_;          ///< Empty if the disk is not used.
  std::string_view content_;  ///< The cache file, which is either mapped or in `copy_`.
  std::unique_ptr<char[]> copy_;
  std::span<const StoredTable> stored_;
  std::map<uint32_t, Table> tables_;  ///< Those that were added, or that were found and passed their checksum.
  bool grown_ = false;
};

/// Deletes the least recently used files if this process has saved any and the folder is too big.
void trim_symbol_cache();

}  // namespace whittle
