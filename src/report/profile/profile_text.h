#pragma once

// One profile as text: the tables of `whittle report` and the summary of `whittle run`.

#include <span>
#include <string>

#include "analysis/rollup/callers.h"
#include "analysis/rollup/rollup.h"
#include "output/text_table.h"

namespace whittle {

/// `path` relative to the folder in which the profile was made, where it lies below that.
std::string_view shown_path(const Profile& profile, std::string_view path);

/// What a row is called, and where it is.
std::pair<std::string, std::string> row_labels(const Profile& profile, GroupBy by, const RollupRow& row);

/// A frame's line and its function. It may be no_index.
std::pair<Cell, Cell> frame_cells(const Profile& profile, Index frame);
/// For the rows that a table leaves out.
Cell more_cell(size_t rows);

/// The command and how it ended, with a blank line after it.
std::string heading_line(const Profile& profile, const Terminal& terminal);

/// That, the totals, and the miss rates of whatever was simulated.
std::string totals_text(const Profile& profile, const Terminal& terminal);

/// The first `limit` rows, then one for all the rest.
std::string rollup_text(const Profile& profile, const Rollup& rollup, size_t limit, const Terminal& terminal);

std::string callers_text(const Profile& profile, const Rollup& rollup, std::span<const CallersAndCallees> functions,
                         const Terminal& terminal);

}  // namespace whittle
