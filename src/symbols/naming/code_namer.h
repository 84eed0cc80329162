#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <span>

#include "engine/launcher/engine_run.h"
#include "symbols/naming/frame_index.h"
#include "symbols/naming/object_symbols.h"
#include "symbols/naming/snapshot.h"

namespace whittle {

/// How many of the instructions that ran in an object were of each kind. The warnings about its build rest on these.
struct CodeShares {
  Count total = 0;
  Count unnamed = 0;
  Count with_lines = 0;
  Count unoptimised = 0;
};

/// Gives sites their frames, adding files, functions and frames to a profile as it first meets them.
class CodeNamer {
 public:
  explicit CodeNamer(Profile& profile);

  /// Names code from an ELF file. `sites` are the profile's own for one object, in order of address.
  CodeShares name_from_file(std::span<Site> sites, Index object, ObjectSymbols& symbols);

  /// Names code that has no file. What no symbol covers is called `otherwise`.
  void name_from_list(std::span<Site> sites, Index object, std::span<const GeneratedSymbol> symbols,
                      std::string_view otherwise);

  /// A function for code that is known by no more than a name.
  Index plain_function(std::string name, Index object) { return function({std::move(name), no_index, 0, object}); }

  /// Comes once all code has been named.
  void list_lines_not_run();

  /// The origin of each of the profile's files.
  [[nodiscard]] std::span<const SourceOrigin> origins() const { return origins_; }

 private:
  class FileWalk;

  /// Hashes and compares functions, so that a set of their rows can find one without holding a copy of its name.
  struct ByFunction {
    using is_transparent = void;

    size_t operator()(const Function& function) const;
    size_t operator()(Index row) const { return (*this)((*functions)[row]); }
    bool operator()(Index row, const Function& function) const;
    bool operator()(Index row, Index other) const { return row == other; }

    const std::vector<Function>* functions = nullptr;
  };

  Index function(Function function);
  Index frame(const Frame& frame) { return frames_.find_or_add(frame); }
  Index script_frame(const protocol::ScriptFunction& script, Index object);
  void mark_line(Index file, uint32_t line, bool is_idle);

  Profile& profile_;
  /// All functions of scripts are said to be in one object, so that one which several processes ran is one function.
  Index script_object_ = no_index;
  std::vector<SourceOrigin> origins_;
  /// For each file, a bit for each line: it has code, and no frame is known to be there.
  std::vector<std::vector<uint64_t>> idle_lines_;
  absl::flat_hash_map<std::string, Index> files_;  ///< A file is here under each spelling of its path.
  absl::flat_hash_set<Index, ByFunction, ByFunction> functions_;
  FrameIndex frames_;
};

}  // namespace whittle
