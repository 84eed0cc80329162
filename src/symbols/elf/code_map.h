#pragma once

// The functions of a file, and the places in them that a jump can reach, from its code and jump tables.

#include <map>

#include "symbols/elf/symbol_table.h"

namespace whittle {

struct FunctionExtent {
  FileAddress start{};
  FileAddress end{};
  bool is_entry = true;  ///< False for a `.cold` piece.
};

struct JumpChoices {
  std::vector<FileAddress> targets;  ///< In order. There are none for most tail calls.
  /// Whether they are the entries of the jump's own table. If not, they are all that its function takes the address of.
  bool is_from_table = false;
};

struct CodeMap {
  std::vector<FunctionExtent> functions;  ///< In order. PLT stubs are not among them.
  std::vector<FileAddress> labels;        ///< In order. A jump can go there, so a block starts at each.
  std::map<FileAddress, JumpChoices> indirect_jumps;

  /// Null if no function holds the address.
  [[nodiscard]] const FunctionExtent* function_at(FileAddress address) const;
};

/// The labels and jumps are those of the functions that hold any of the `wanted` addresses, which are in order.
/// The file's architecture must be one that this build knows.
CodeMap map_code(const ElfFile& file, const SymbolTable& symbols, std::span<const FileAddress> wanted);

}  // namespace whittle
