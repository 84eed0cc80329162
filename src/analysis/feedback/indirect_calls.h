#pragma once

// Where indirect calls and tail calls went, from what `--calls` recorded of them.
//
// The record is exact, except in a cycle of tail calls. So that such a cycle adds no depth, a jump back to a function
// that is still in the chain of jumps counts as one more call from the place that first entered that function:
//
//   what ran                         what is recorded
//   main -> add      1               main -> add    750
//   add  -> add    500
//   add  -> mul    250               add  -> mul    250
//   mul  -> add    249
//   mul  -> end      1               mul  -> end      1
//
// So a record may be too high, and a jump may have run more often than its records say. But the runs of each call and
// jump are exact, as are the entries into each function, and a jump without a record can only have gone back up its
// chain. The answer meets all of these, and starts from as much of the record as fits. It need not be the only one:
// had `add` run 750 times in a row and then `mul` 250 times, all the counts would be the same.

#include <map>
#include <set>
#include <vector>

#include "analysis/feedback/transfers.h"

namespace whittle {

struct IndirectSite {
  FileAddress address{};
  FileAddress function{};  ///< The start of the one that holds it.
  bool is_jump = false;
  Count runs = 0;                         ///< Without those that are known to have gone to a label or a PLT stub.
  Count elsewhere = 0;                    ///< The recorded calls of functions in other objects.
  std::map<FileAddress, Count> recorded;  ///< Those of functions in this one.
};

struct IndirectCalls {
  std::vector<IndirectSite> sites;
  /// For each function that ran, the entries that neither a direct call or jump nor another object accounts for.
  std::map<FileAddress, Count> entries;
  std::map<FileAddress, std::set<FileAddress>> jumped_from;  ///< For each function, those known to have jumped to it.
  bool is_record_whole = true;                               ///< If not, a run without a record proves nothing.
};

/// Runs that went to another object, or cannot be placed, have no transfer.
std::vector<Transfer> resolve_indirect_calls(IndirectCalls calls);

}  // namespace whittle
