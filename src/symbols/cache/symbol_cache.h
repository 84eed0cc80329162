#pragma once

#include <map>
#include <optional>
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
  explicit SymbolCache(std::vector<const ElfFile*> sources);
  SymbolCache(const SymbolCache&) = delete;
  SymbolCache& operator=(const SymbolCache&) = delete;
  ~SymbolCache();

  /// Both return a view of the table, which is aligned to 8 bytes and lasts as long as the cache.
  std::optional<std::string_view> find(uint32_t number);
  std::string_view add(uint32_t number, std::string block, bool for_disk);

  /// Writes the cache file if it has gained a table, and deletes the least recently used files if the folder is too
  /// big.
  void save();

 private:
  struct Table {
    std::string_view bytes;
    uint32_t checksum = 0;
    bool for_disk = true;
    bool checked = false;
    std::string owned;
  };

  void load();

  std::vector<const ElfFile*> sources_;
  std::optional<Path> path_;
  std::string key_;
  std::string_view mapping_;
  std::map<uint32_t, Table> tables_;
  bool grown_ = false;
};

}  // namespace whittle
