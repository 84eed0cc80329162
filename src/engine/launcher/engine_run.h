#pragma once

// What the launcher gives back: counts by address, and what is needed to name them afterwards.

#include <map>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "engine/launcher/program_run.h"
#include "engine/protocol/script_names.h"
#include "profile/profile.h"

namespace whittle {

/// A function that generated code was given in a perf map file.
struct GeneratedSymbol {
  Index object = no_index;
  FileAddress address = FileAddress::unknown;
  uint64_t size = 0;
  std::string name;
  std::optional<protocol::ScriptFunction> script;  ///< What the name means, under `--script-functions`.
};

/// Python, node or a JVM, in one process.
struct Interpreter {
  protocol::Language language = protocol::Language::python;
  std::string path;  ///< Of its executable or library. Empty in a forked child, and where that has an unusual name.
  std::string command;
  std::vector<protocol::ScriptFunction> functions;  ///< Each time that it named one, in order.
};

/// By object, files that were opened as they ran: a script may delete or rebuild a program before the command ends.
using HeldFiles = std::map<Index, Descriptor>;

/// What a harness did with a benchmark. Only CodSpeed's can be counted several times under one name.
struct BenchmarkFate {
  Count times_begun = 0;
  Count times_counted = 0;
  Count iterations = 0;        ///< Of all those times.
  std::string reason_to_skip;  ///< A clause; empty unless it was skipped.

  [[nodiscard]] bool has_case() const { return times_counted != 0 && reason_to_skip.empty(); }
};

struct EngineRun {
  /// It has no names yet: its objects have only a path and a kind, its sites no frame, its call nodes no function.
  Profile profile;
  bool timed_out = false;
  std::vector<GeneratedSymbol> generated_symbols;  ///< Later entries replace earlier ones. Includes the vDSO's.
  HeldFiles held_files;
  std::vector<Interpreter> interpreters;
  std::vector<ProgramRun> programs;                 ///< Only for `whittle valgrind`.
  std::map<std::string, BenchmarkFate> benchmarks;  ///< By name.
};

}  // namespace whittle
