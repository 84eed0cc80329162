#pragma once

// Users' text, made safe for the formats that reports are written in.

#include <string>
#include <string_view>

namespace whittle {

/// A field of a CSV row, quoted only if it must be.
std::string csv_field(std::string_view text);

/// A code span that is safe in a table cell too. Empty for empty text.
std::string markdown_code(std::string_view text);

/// A fenced block of any number of lines.
std::string markdown_block(std::string_view text);

}  // namespace whittle
