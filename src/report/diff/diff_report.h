#pragma once

#include <string>

#include "report/diff/change_text.h"

namespace whittle {

/// Rows in each table of a report that is to fit a screen.
constexpr size_t default_diff_rows = 7;

/// The verdict, then functions, lines and regions. The rows past `most_rows` are summed in one; 0 shows all.
/// The warnings are left to the caller.
std::string diff_text(const ProfileDiff& diff, const Terminal& terminal, size_t most_rows = default_diff_rows);

/// Writes the fields of a diff object, except "schema" and "warnings".
void write_diff_fields(JsonWriter& json, const ProfileDiff& diff);
void write_line_change(JsonWriter& json, const LineChange& line);

// The words of the text report, for other renderers.

/// "parse", or "parse (was read)".
std::string function_name_text(const FunctionChange& function);
/// "src/parse.c:52", or "(no line information)".
std::string line_place_text(const LineChange& line);
/// "added", "removed", "edited" or nothing.
std::string line_edit_text(const LineChange& line);
/// "called more often (10 -> 20)"; empty where there is nothing to tell.
std::string call_change_text(const FunctionChange& function);

}  // namespace whittle
