#pragma once

// Source text with the cost of each line.

#include <span>
#include <string>
#include <vector>

#include "analysis/annotate/amalgamation.h"
#include "analysis/annotate/line_details.h"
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

/// What one function ran that has a file but no line.
struct LinelessCost {
  std::string_view function;
  Costs costs;
};

/// A source file with the cost of each line. Its text points into the profile.
struct AnnotatedFile {
  std::string path;  ///< The path within its checkout.
  std::string full_path;
  bool stale = false;
  SourceLines text;
  Costs total;
  std::vector<uint32_t> lines;  ///< The lines that ran, in order. Line 0 has the file's cost that has no line.
  CostTable line_costs;
  std::vector<AmalgamationPart> parts;
  std::vector<OriginalFile> originals;  ///< The originals that ran, the costliest first.
  std::vector<LineRange> shown;         ///< The lines to show, in order and without overlaps.
  /// If the file is shown only for some of its functions, their parts of line 0.
  std::optional<std::vector<LinelessCost>> shown_without_line;
  std::map<uint32_t, LineDetail> details;  ///< By line.

  [[nodiscard]] const LineDetail& detail_of(uint32_t line) const;
  /// The costs of a line; empty if it did not run.
  [[nodiscard]] std::span<const Count> costs_of(uint32_t line) const;
  /// The lines of `shown` that have text or cost.
  [[nodiscard]] std::vector<uint32_t> shown_lines() const;
};

/// Every source file, with nothing shown yet. Several of the profile's files may be spellings of one path, so `file_of`
/// gives the position in `files` of each.
struct AnnotatedSource {
  std::vector<AnnotatedFile> files;
  std::vector<Index> file_of;
  Costs without_file;
};

/// `event` orders the originals of an amalgamation.
AnnotatedSource annotate_source(const Profile& profile, size_t event, LineDetails details = {});

}  // namespace whittle
