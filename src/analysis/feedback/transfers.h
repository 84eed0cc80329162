#pragma once

// The edges of the control flow graph that ran, and the calls, each with its count.
//
// Every run of an instruction has come from somewhere. Direct jumps, branches and calls say where they went, `--calls`
// says it of indirect calls, and any other instruction goes on to the next. What they leave unexplained at the entries
// of a jump table came from the indirect jumps. The rest came from outside, as a callback or an exception does.

#include "analysis/feedback/object_counts.h"
#include "symbols/elf/code_map.h"

namespace whittle {

/// The times that control went from one instruction of an object to another. Either end is `unknown` if it lies in
/// another object, or the profile does not tell.
struct Transfer {
  FileAddress from{};
  FileAddress to{};
  Count count = 0;
  bool is_call = false;      ///< It enters or leaves a function, so a tail call is one too.
  bool is_inferred = false;  ///< It is an indirect call into a cycle of tail calls, and other counts may fit as well.
  bool operator==(const Transfer&) const = default;
};

CodeMap map_counted_code(const ObjectCounts& counts, const ElfFile& file, const SymbolTable& symbols);

/// In order of origin and destination. There are none for returns, or for the steps within a block.
std::vector<Transfer> transfers_of(const ObjectCounts& counts, const CodeMap& code, Architecture architecture);

}  // namespace whittle
