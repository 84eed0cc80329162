#pragma once

#include <string>

#include "analysis/diff.h"
#include "report/json_writer.h"
#include "report/terminal.h"

namespace whittle {

/// Rows in each table of a report that is to fit a screen.
constexpr size_t default_diff_rows = 7;

/// The verdict, then functions, then lines. The rows past `most_rows` are summed in one; 0 shows all.
/// The warnings are left to the caller.
std::string diff_text(const ProfileDiff& diff, const Terminal& terminal, size_t most_rows = default_diff_rows);

/// The fields of a diff object, but for "schema" and "warnings".
void write_diff_fields(JsonWriter& json, const ProfileDiff& diff);

// The words of the text report, for other renderers.

/// "+1,200", "-3", "0".
std::string delta_text(Count delta);
/// `delta` as a share of `whole`, to two significant digits at least: "+0.049%". Empty where either is 0.
std::string percent_change_text(Count delta, Count whole);
/// "src/parse.c:52", or "(no line information)".
std::string line_place_text(const LineChange& line);
/// "added", "removed", "edited" or nothing.
std::string line_edit_text(const LineChange& line);
/// "called more often: 10 -> 20 calls"; empty where there is nothing to tell.
std::string call_change_text(const FunctionChange& function);

}  // namespace whittle
