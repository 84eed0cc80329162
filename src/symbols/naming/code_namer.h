#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>

#include "engine/launcher/engine_run.h"
#include "symbols/naming/object_symbols.h"
#include "symbols/naming/snapshot.h"

namespace whittle {

/// A path from the debug information as profiles have it, without "." and "..".
std::string tidy_path(const Path& path);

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
  explicit CodeNamer(Profile& profile) : profile_(profile) {}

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

  Index function(Function function);
  Index frame(const Frame& frame);
  Index script_frame(const protocol::ScriptFunction& script, Index object);
  void mark_line(Index file, uint32_t line, bool is_idle);

  Profile& profile_;
  /// All functions of scripts are said to be in one object, so that one which several processes ran is one function.
  Index script_object_ = no_index;
  std::vector<SourceOrigin> origins_;
  std::vector<std::vector<bool>> idle_lines_;  ///< By file and line: it has code, and no frame is known to be there.
  absl::flat_hash_map<std::string, Index> files_;  ///< A file is here under each spelling of its path.
  absl::flat_hash_map<std::tuple<std::string, Index, Index>, Index> functions_;
  absl::flat_hash_map<std::tuple<uint64_t, uint64_t, uint32_t>, Index> frames_;
};

}  // namespace whittle
