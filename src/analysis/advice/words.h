#pragma once

// Pieces of the sentences in findings.

#include <fmt/core.h>

#include <map>
#include <set>

#include "analysis/advice/advice.h"
#include "base/text.h"

namespace whittle {

/// "1 register", "1,200 registers".
std::string counted(Count number, std::string_view noun);

/// "3" for 3.0, "2.5", and "1,235" for 1234.6.
std::string mean_text(double mean);

/// "1 byte", "2.5 bytes".
std::string bytes_text(double mean);

/// "putc", "fwrite and putc".
std::string names_text(const std::set<std::string_view>& names);

/// A function's name, short enough for a sentence.
std::string brief_name(std::string_view name);

/// "line 12" within the file of `from`, "parse.c:12" in another, and the function's name where there is no line.
std::string line_text(const Profile& profile, const OwnLine& line, const OwnLine& from);

/// The lines with the highest counts, as "line 12 (900), line 40 (80) and 3 more".
std::string busiest_lines(const Profile& profile, const std::map<OwnLine, Count>& counts, const OwnLine& from);

/// The one of them with the highest count. There must be one.
OwnLine busiest_line(const std::map<OwnLine, Count>& counts);

}  // namespace whittle
