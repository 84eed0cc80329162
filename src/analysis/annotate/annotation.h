#pragma once

// Source text with the cost of each line.

#include <span>
#include <string>
#include <vector>

#include "analysis/annotate/amalgamation.h"
#include "analysis/pairing/source_lines.h"
#include "profile/profile.h"

namespace whittle {

struct LineRange {
  uint32_t first = 0;
  uint32_t last = 0;
};

/// One of the files that an amalgamation was made from.
struct OriginalFile {
  std::string_view name;
  Costs costs;
};

/// Its text points into the profile.
struct AnnotatedFile {
  std::string path;  ///< Within its checkout.
  std::string full_path;
  bool stale = false;
  SourceLines text;
  Costs total;
  std::vector<uint32_t> lines;  ///< Those that ran, in order; 0 for the file's cost that has no line.
  CostTable line_costs;
  std::vector<AmalgamationPart> parts;
  std::vector<OriginalFile> originals;  ///< Those that ran, costliest first.
  std::vector<LineRange> shown;         ///< In order and apart.

  /// Empty for a line that did not run.
  [[nodiscard]] std::span<const Count> costs_of(uint32_t line) const;
  /// The lines of `shown` that have text or cost.
  [[nodiscard]] std::vector<uint32_t> shown_lines() const;
};

struct AnnotationRequest {
  std::vector<std::string> names;         ///< Of files, of the originals of an amalgamation, and of functions.
  size_t event = Profile::default_event;  ///< The event that decides what is hot.
  /// With no names: this many of the hottest lines, or with 0 all that ran.
  size_t limit = 0;
  uint32_t context = 0;
  bool everything = false;  ///< With no names: every line of every file.
};

struct Annotation {
  std::vector<AnnotatedFile> files;  ///< Those with something to show, costliest first.
  Costs without_file;
  std::vector<std::string> warnings;
};

/// Throws `bad_input` for a name that matches nothing.
Annotation annotate(const Profile& profile, const AnnotationRequest& request);

/// Every file, with nothing shown yet. `file_of` says where each of the profile's files went.
struct AnnotatedSource {
  std::vector<AnnotatedFile> files;
  std::vector<Index> file_of;
  Costs without_file;
};
AnnotatedSource annotate_source(const Profile& profile, size_t event);

/// By function, whether a user means it.
std::vector<bool> functions_named(std::string_view typed, const Profile& profile);

/// The lines that a user means by a file's name: all, those of one original of an amalgamation, or none.
std::vector<LineRange> lines_named(std::string_view typed, const AnnotatedFile& file);

[[noreturn]] void fail_on_unknown_name(const std::string& typed);

}  // namespace whittle
