// What the scripts in packaging/completions call. The answer's first line is "words", "files" (file names fit too) or
// "command N" (the last N words are another program's); each further line is a word, a tab and its description.

#include <memory>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/completion.h"
#include "output/terminal.h"

namespace whittle::cli {
namespace {

int print_completion(std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  const Completion completion = complete(all_commands(), words);
  std::string text = completion.files ? "files\n" : "words\n";
  if (completion.command_words > 0) text = fmt::format("command {}\n", completion.command_words);
  for (const auto& [word, description] : completion.candidates) {
    text += fmt::format("{}\t{}\n", printable(word), description);
  }
  print_text(stdout, text);
  return 0;
}

}  // namespace

Command complete_command() {
  const auto words = std::make_shared<std::vector<std::string>>();
  return {.name = "complete",
          .summary = "List what could finish a command line, for a shell",
          .examples = {"whittle complete -- report --by fu"},
          .trailing_command = words.get(),
          .run = [words] { return print_completion(*words); },
          .hidden = true};
}

}  // namespace whittle::cli
