#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace whittle {

struct ShellWords {
  std::vector<std::string> words;
  /// The first character that a shell would have acted on, such as `|`, `$` or `*`; here it is part of a word.
  std::optional<char> shell_syntax;
};

/// Splits a command line by a POSIX shell's rules of quoting, and expands nothing.
/// Throws `bad_input` if a quote is left open.
ShellWords split_shell_words(std::string_view line);

}  // namespace whittle
