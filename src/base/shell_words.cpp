#include "base/shell_words.h"

#include "base/error.h"

namespace whittle {
namespace {

bool is_one_of(char character, std::string_view set) { return set.find(character) != std::string_view::npos; }

}  // namespace

ShellWords split_shell_words(std::string_view line) {
  ShellWords split;
  bool in_word = false;
  char quote = 0;
  for (size_t index = 0; index < line.size(); ++index) {
    const char character = line[index];
    const bool escapes = character == '\\' && quote != '\'' && index + 1 < line.size() &&
                         (quote == 0 || is_one_of(line[index + 1], "$`\"\\\n"));
    if (escapes && line[index + 1] == '\n') {
      ++index;
      continue;
    }
    if (quote == 0 && is_one_of(character, " \t\r\n")) {
      in_word = false;
      continue;
    }
    const bool starts_word = !in_word;
    in_word = true;
    if (starts_word) split.words.emplace_back();

    if (escapes) {
      ++index;
      split.words.back() += line[index];
    } else if (quote == 0 && is_one_of(character, "'\"")) {
      quote = character;
    } else if (quote != 0 && character == quote) {
      quote = 0;
    } else {
      split.words.back() += character;
      const bool is_syntax = (quote != '\'' && is_one_of(character, "$`")) ||
                             (quote == 0 && is_one_of(character, starts_word ? "|&;<>()*?~#" : "|&;<>()*?"));
      if (is_syntax && !split.shell_syntax) split.shell_syntax = character;
    }
  }
  if (quote != 0) throw bad_input("the command `{}` leaves a {} open; close it or escape it", line, quote);
  return split;
}

}  // namespace whittle
