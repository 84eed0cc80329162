#pragma once

// Where code comes from, in the terms by which a compiler finds it again: linkage names, and discriminators beside
// lines. Reports need neither, so they are in no cached table and cost a run nothing.

#include <map>

#include "symbols/dwarf/debug_info.h"

namespace whittle {

struct LinePosition {
  uint32_t line = 0;
  uint32_t discriminator = 0;
};

/// One copy of a function's code: standing alone, or inlined into another.
struct FunctionCopy {
  std::string name;  ///< The linkage name where there is one, so never with the suffix of a clone.
  std::string file;  ///< `file` and `line` are those of the function's definition.
  uint32_t line = 0;
  const FunctionCopy* inlined_into = nullptr;
  LinePosition call;
};

/// Holds for an address, and all that follow it up to `end`.
struct CodePosition {
  FileAddress end = highest_address;
  const FunctionCopy* copy = nullptr;  ///< The innermost. Null where the debug information describes none.
  LinePosition position;
};

/// Reads each unit when it is first asked about. Discriminators are 0 in those that LLVM did not compile, since other
/// compilers number them in their own way.
class CodePositions {
 public:
  /// `object` must outlive this.
  explicit CodePositions(const ElfFile& object);

  CodePosition at(FileAddress address);
  /// The worst in the units that were read so far.
  [[nodiscard]] DebugProblem problem() const { return problem_; }

 private:
  struct Unit {
    std::vector<FunctionCopy> copies;
    std::vector<AddressSpan> copy_spans;
    std::vector<AddressSpan> lines;
  };

  Unit read_unit(uint64_t offset);

  const ElfFile& object_;
  std::optional<ElfFile> debug_file_;
  std::optional<ElfFile> supplement_;
  DebugInfo debug_info_;
  std::string index_block_;
  UnitIndex index_;
  std::map<uint32_t, Unit> units_;
  DebugProblem problem_ = DebugProblem::none;
};

}  // namespace whittle
