#pragma once

// What changed between two profiles. Files, functions and lines are paired first and subtracted afterwards, so that
// another checkout, a shifted line or a renamed clone is no change. Each list divides the whole of `total`.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/pairing/line_alignment.h"
#include "profile/profile.h"

namespace whittle {

struct Change {
  Count before = 0;
  Count after = 0;
  [[nodiscard]] Count delta() const { return after - before; }
  bool operator==(const Change&) const = default;
};

struct EventChange {
  std::string event;
  Change total;
};

/// A source function with its clones and inlined copies.
struct FunctionChange {
  std::string name;      ///< The name without a clone's suffix or a hash.
  std::string old_name;  ///< Empty unless the function was renamed.
  std::string file;      ///< Empty where unknown.
  std::string object;    ///< The file name of the executable or library.
  Change cost;
  std::optional<Change> calls;  ///< Present if both profiles have a call graph.
  bool inlined = false;         ///< Some of `cost` is in inlined copies, which `calls` does not count.
  std::vector<Index> old_functions;
  std::vector<Index> new_functions;
  /// The functions that were folded into this one on each side, so that its cost there includes theirs.
  std::vector<std::string> old_folded;
  std::vector<std::string> new_folded;
};

/// Why a function's cost changed.
enum class CallCause : uint8_t { unknown, number_of_calls, cost_per_call, both };
CallCause call_cause(const FunctionChange& function);

struct LineCost {
  uint32_t line = 0;
  Count cost = 0;
};

struct FileChange {
  std::string path;      ///< Relative to its checkout; empty for the cost that has no file.
  std::string old_path;  ///< Empty unless the file was renamed.
  Change cost;
  Index old_file = no_index;
  Index new_file = no_index;
  std::vector<LineCost> old_costs;  ///< The cost of each line that ran, in order.
  std::vector<LineCost> new_costs;
  std::optional<LineAlignment> alignment;  ///< Present if both sides have the source that was compiled.
};

/// A line whose cost changed. One row has no line on either side, and holds all the cost that has no line information.
struct LineChange {
  std::string file;
  std::string old_file;   ///< Empty unless the line was in another file.
  std::string function;   ///< The costliest function on this line.
  uint32_t old_line = 0;  ///< 0 for an added line.
  uint32_t new_line = 0;  ///< 0 for a removed line.
  std::string text;       ///< The line without its indentation; empty if there is no source.
  std::string old_text;   ///< Empty unless the line was edited.
  /// Whether the file's versions were aligned by their text. If not, a line number of 0 means only that the line did
  /// not run.
  bool aligned = false;
  Change cost;
};

struct RegionChange {
  std::string name;  ///< "(outside regions)" for the rest.
  Change cost;
};

/// A reason why two runs may differ although the source did not.
struct Mismatch {
  /// "compiler", "flags", "libraries", "architecture", "CPU model", "command", "engine", "options" or "environment".
  std::string aspect;
  std::string detail;
};

struct ProfileDiff {
  std::string event;
  Change total;
  std::vector<EventChange> events;  ///< Every event that both profiles have.
  std::optional<Change> code_size;  ///< Text bytes of the program and of the libraries whose source is known.
  bool is_inclusive = false;        ///< Functions and lines have what they called too, and so do not add up.
  bool complete = true;
  std::optional<bool> repeatable;  ///< False if either run is not, and otherwise unknown if either does not say.

  // Each list starts with the largest change. Functions and files include the unchanged ones; lines and regions do not.
  std::vector<FunctionChange> functions;
  std::vector<FileChange> files;
  std::vector<LineChange> lines;
  std::vector<RegionChange> regions;  ///< Empty unless both profiles have regions.

  std::vector<Mismatch> mismatches;
  std::vector<std::string> warnings;  ///< The mismatches as sentences, and doubts about either profile.

  [[nodiscard]] std::span<const FunctionChange> changed_functions() const;
  [[nodiscard]] std::span<const FileChange> changed_files() const;
};

enum class CostKind : uint8_t { self, inclusive };

/// With no `event`, it compares the first that both profiles have. Throws `bad_input` if either lacks the event.
ProfileDiff diff_profiles(const Profile& before, const Profile& after, const std::optional<std::string>& event = {},
                          CostKind kind = CostKind::self);

}  // namespace whittle
