#include "cli/parser.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <sstream>

#include "base/environment.h"
#include "base/suggestion.h"
#include "base/text.h"
#include "cli/version.h"
#include "output/terminal.h"

namespace whittle::cli {
namespace {

template <typename Value>
CLI::Option* bind_option(CLI::App& app, const Option& option, Value* destination) {
  return app.add_option(option.names, *destination, option.help);
}

template <typename Value>
CLI::Option* bind_option(CLI::App& app, const Option& option, std::optional<Value>* destination) {
  const auto store = [destination](const Value& value) { *destination = value; };
  return app.add_option_function<Value>(option.names, store, option.help);
}

CLI::Option* bind_option(CLI::App& app, const Option& option, bool* destination) {
  return app.add_flag(option.names, *destination, option.help);
}

void declare_option(CLI::App& app, const Option& option) {
  CLI::Option* declared =
      std::visit([&](auto* destination) { return bind_option(app, option, destination); }, option.destination);
  if (!option.is_positional() && option.repeats()) declared->allow_extra_args(false);
  if (option.values_each_time > 1) declared->type_size(option.values_each_time);
  if (option.value_is_optional) declared->expected(0, 1);
  if (!option.choices.empty()) declared->check(CLI::IsMember(option.choices));
  declared->type_name(option.value_name)->required(option.required);
}

/// The parser never sees the words after `--`, so its own usage line would leave them out.
class UsageWithProgram : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App* app, std::string name) const override {
    return fmt::format("Usage: {} [OPTIONS] -- PROGRAM [ARGUMENT...]\n{}", name,
                       with_replaced(Formatter::make_usage(app, name), "Usage:", "   or:"));
  }
};

/// Whether these arguments could use the option, or ask for the help that lists it. Declaring all the others would take
/// a noticeable share of a short run.
bool may_concern(const Option& option, const std::vector<std::string>& arguments) {
  const bool has_one_long_name =
      option.names.starts_with("--") && option.names.find_first_of(",{") == std::string::npos;
  if (!has_one_long_name || option.required) return true;
  return std::ranges::any_of(arguments, [&](std::string_view argument) {
    if (argument.starts_with("--")) return argument.starts_with(option.names) || argument.starts_with("--help");
    return argument == "help" || (argument.starts_with('-') && argument.find_first_of("h?") != std::string_view::npos);
  });
}

void declare_command(CLI::App& parent, const Command& command, const std::vector<std::string>& arguments,
                     const Command*& chosen) {
  CLI::App& app = *parent.add_subcommand(command.name, command.summary);
  if (command.hidden) app.group("");
  if (command.trailing_command != nullptr) app.formatter(std::make_shared<UsageWithProgram>());
  for (const Option& option : command.options) {
    if (may_concern(option, arguments)) declare_option(app, option);
  }
  for (const Command& subcommand : command.subcommands) declare_command(app, subcommand, arguments, chosen);
  if (!command.subcommands.empty()) app.require_subcommand(1);
  std::string footer = "Examples:";
  for (const std::string& example : command.examples) footer += "\n  " + example;
  app.footer(command.examples.empty() ? "" : footer);
  app.preparse_callback([&chosen, &command](size_t) { chosen = &command; });
}

/// Moves what follows `--` out of the parser's sight, so that the program's options stay its own.
void take_trailing_command(const std::vector<Command>& commands, std::vector<std::string>& arguments) {
  const auto separator = std::ranges::find(arguments, "--");
  if (separator == arguments.end()) return;
  const auto command = std::ranges::find(commands, arguments.front(), &Command::name);
  if (command == commands.end() || command->trailing_command == nullptr) return;
  command->trailing_command->assign(separator + 1, arguments.end());
  arguments.erase(separator, arguments.end());
}

void require_known_command(const std::vector<Command>& commands, const std::vector<std::string>& arguments) {
  if (arguments.empty() || arguments.front().starts_with('-')) return;
  const std::string& name = arguments.front();
  if (std::ranges::count(commands, name, &Command::name) > 0) return;
  if (name.find('/') != std::string::npos || find_program(name)) {
    throw bad_input("there is no command `{}`; to count that program: whittle run -- {}", name,
                    shell_quoted(arguments));
  }
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (!command.hidden) names.push_back(command.name);
  }
  throw bad_input("there is no command `{}`; {}", name, suggestion(name, names));
}

/// Returns false after printing the help or the version.
bool parse_unless_help_is_asked(CLI::App& app, std::vector<std::string>& reversed_arguments) {
  try {
    app.parse(reversed_arguments);
    return true;
  } catch (const CLI::Success& help_or_version) {
    std::ostringstream text;
    app.exit(help_or_version, text);
    print_text(stdout, text.str());
    flush_standard_output();
    return false;
  }
}

int report_failure(const Command* command, ExitStatus status, std::string_view message) {
  std::string text = "whittle: ";
  for (size_t end = message.find('\n'); end != std::string_view::npos; end = message.find('\n')) {
    text += printable(message.substr(0, end)) + '\n';
    message.remove_prefix(end + 1);
  }
  text += printable(message) + '\n';
  std::fputs(text.c_str(), stderr);
  const bool overridden = status == ExitStatus::bad_input && command != nullptr && command->bad_input_status;
  return static_cast<int>(overridden ? command->bad_input_status() : status);
}

}  // namespace

int parse_and_run(const std::vector<Command>& commands, std::vector<std::string> arguments) {
  CLI::App app("Counts the instructions of any program, exactly, and names the line that changed them.", "whittle");
  app.set_help_flag("-h,-?,--help", "Print this help and exit");
  app.set_version_flag("-V,--version", version_text);
  app.require_subcommand(0, 1);
  const Command* chosen = nullptr;
  // Declaring every command's options takes a noticeable share of a short run.
  const auto named = std::ranges::find(commands, arguments.empty() ? "" : arguments.front(), &Command::name);
  for (const Command& command : commands) {
    if (named == commands.end() || &command == &*named) declare_command(app, command, arguments, chosen);
  }
  app.footer("Start with:\n  whittle run -- ./your-program its-arguments");

  try {
    if (!arguments.empty() && arguments.front() == "help") {
      arguments.erase(arguments.begin());
      arguments.emplace_back("--help");
    }
    require_known_command(commands, arguments);
    take_trailing_command(commands, arguments);
    std::ranges::reverse(arguments);  // CLI11 consumes a vector from its back.
    if (!parse_unless_help_is_asked(app, arguments)) return static_cast<int>(ExitStatus::ok);
    if (chosen == nullptr) {
      std::fputs(app.help().c_str(), stderr);
      return static_cast<int>(ExitStatus::bad_input);
    }
    const int status = chosen->run();
    flush_standard_output();
    return status;
  } catch (const CLI::ParseError& error) {
    const auto entered = app.get_subcommands();
    const std::string scope = entered.empty() ? "" : entered.front()->get_name() + " ";
    const bool lacks_separator = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr && chosen != nullptr &&
                                 chosen->trailing_command != nullptr && chosen->trailing_command->empty();
    const char* hint = lacks_separator ? "put a program and its own options after `--`, or " : "";
    return report_failure(chosen, ExitStatus::bad_input,
                          fmt::format("{}; {}see `whittle {}--help`", error.what(), hint, scope));
  } catch (const Error& error) {
    return report_failure(chosen, error.status(), error.what());
  } catch (const std::exception& error) {
    return report_failure(chosen, ExitStatus::could_not_measure, error.what());
  }
}

}  // namespace whittle::cli
