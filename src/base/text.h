#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace whittle {

/// 1234567 as "1,234,567".
std::string with_commas(int64_t number);

/// `text` as valid UTF-8: each byte that is not part of a character becomes `\xNN`. For JSON and HTML.
std::string valid_utf8(std::string_view text);

/// As `valid_utf8`, with control characters other than tab escaped too, so that it cannot drive a terminal.
std::string printable(std::string_view text);

/// `text` with every `from`, which must not be empty, turned into `to`.
std::string with_replaced(std::string_view text, std::string_view from, std::string_view to);

/// The non-empty pieces of `text` between separators.
std::vector<std::string> pieces(std::string_view text, char separator);

/// The words as one command line that a POSIX shell would split into the same words.
std::string shell_quoted(const std::vector<std::string>& words);

/// The SHA-1 of `bytes` in hexadecimal: a name for content, not a defence against forgery.
std::string content_hash(std::string_view bytes);

}  // namespace whittle
