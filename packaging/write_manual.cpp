// Fills in the man page's template from the commands' own descriptions: write-manual TEMPLATE OUTPUT.

#include <cstdio>

#include "base/files.h"
#include "base/text.h"
#include "cli/commands/commands.h"

namespace whittle::cli {
namespace {

/// The leading \& keeps a dot or a quote from being read as a request.
std::string roff(std::string_view text) {
  std::string escaped = with_replaced(text, "\\", "\\e");
  for (const auto& [plain, sign] : {std::pair{"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"\"", "\\(dq"}}) {
    escaped = with_replaced(escaped, plain, sign);
  }
  return "\\&" + escaped;
}

std::string synopsis(const Command& command) {
  std::string text = command.options.empty() ? "" : " [OPTIONS]";
  for (const Option& option : command.options) {
    if (!option.is_positional()) continue;
    const std::string name = option.names + (option.repeats() ? "..." : "");
    text += option.required ? " " + name : " [" + name + "]";
  }
  return command.trailing_command != nullptr ? text + " [-- PROGRAM ARGUMENT...]" : text;
}

std::string option_entry(const Option& option) {
  std::string text = fmt::format(".TP\n\\fB{}\\fR", roff(with_replaced(option.names, ",", ", ")));
  if (!option.is_positional() && !option.value_name.empty())
    text += fmt::format(" \\fI{}\\fR", roff(option.value_name));
  text += fmt::format("\n{}.\n", roff(option.help));
  for (const std::string& choice : option.choices) {
    text += fmt::format("{}{}{}\n", &choice == &option.choices.front() ? "One of: " : "", roff(choice),
                        &choice == &option.choices.back() ? "." : ",");
  }
  return text;
}

std::string sections(const std::vector<Command>& commands, const std::string& parent) {
  std::string text;
  for (const Command& command : commands) {
    if (command.hidden) continue;
    const std::string name = parent + ' ' + command.name;
    if (!command.subcommands.empty()) {
      text += sections(command.subcommands, name);
      continue;
    }
    text += fmt::format(".SS {}\n{}.\n", roff(name + synopsis(command)), roff(command.summary));
    for (const Option& option : command.options) text += option_entry(option);
    text += ".PP\n.EX\n";
    for (const std::string& example : command.examples) text += roff("$ " + example) + '\n';
    text += ".EE\n";
  }
  return text;
}

}  // namespace
}  // namespace whittle::cli

int main(int argc, char** argv) try {
  using namespace whittle;
  if (argc != 3) throw bad_input("usage: write-manual TEMPLATE OUTPUT");
  const std::string page = with_replaced(read_file(argv[1]), "@VERSION@", WHITTLE_VERSION);
  write_file_atomically(argv[2], with_replaced(page, "@COMMANDS@\n", cli::sections(cli::all_commands(), "whittle")));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
