#pragma once

#include <elfutils/libdw.h>

#include <functional>
#include <set>
#include <unordered_map>
#include <vector>

#include "base/address.h"
#include "base/files.h"
#include "symbols/dwarf/split_units.h"

namespace whittle {

/// Which source file each byte of code, and each variable, came from. An unknown source is empty.
class SourceMap {
 public:
  using PieceVisitor = std::function<void(uint64_t size, std::string_view source)>;

  /// `dwarf` is null for a file without debug information. `relocatable` means an object file that is not yet linked.
  SourceMap(Dwarf* dwarf, SplitUnits& split_units, bool relocatable);

  /// Cuts a range of addresses wherever the source file changes, and visits each piece.
  void divide_code(FileAddress start, FileAddress end, const PieceVisitor& visit) const;
  [[nodiscard]] std::string_view variable_at(FileAddress address) const;
  /// A thread-local variable has no address, but an offset in each thread's block. In split DWARF, GCC gives the
  /// address of its initial value instead.
  [[nodiscard]] std::string_view thread_variable_at(uint64_t offset, FileAddress initial_value) const;

  /// The main file of each unit, and the folder in which it was compiled.
  [[nodiscard]] std::vector<std::string> roots() const { return {roots_.begin(), roots_.end()}; }
  [[nodiscard]] bool lacks_split_unit() const { return lacks_split_unit_; }

 private:
  /// Code that was compiled from one source file.
  struct SourceExtent {
    FileAddress start{};
    FileAddress end{};
    const std::string* source = nullptr;
  };

  const std::string* full_path(const char* spelling);
  void read_code(Dwarf_Die& unit);
  void read_variables(const Dwarf_Die& unit);
  void read_variable(Dwarf_Die& variable);
  const char* defining_file(const Dwarf_Die& variable);

  bool relocatable_;
  bool lacks_split_unit_ = false;
  std::set<std::string> paths_;  ///< Every pointer to a source leads into this set.
  std::set<std::string> roots_;
  std::set<const void*> imported_;  ///< The shared units that have been read.
  std::vector<SourceExtent> code_;
  std::unordered_map<FileAddress, const std::string*> variables_;
  std::unordered_map<uint64_t, const std::string*> thread_variables_;

  // These belong to the unit that is being read.
  Dwarf_CU* unit_ = nullptr;
  Dwarf_Die unit_with_lines_{};  ///< The skeleton, if the unit is split.
  const char* main_file_ = nullptr;
  Path directory_;
  std::unordered_map<const char*, const std::string*> path_by_spelling_;
};

}  // namespace whittle
