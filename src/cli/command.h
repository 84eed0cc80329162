#pragma once

// A command is described as data. The parser, the help, the man page and the completions all read that
// description, and only parser.cpp pays for compiling CLI11.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"

namespace whittle::cli {

/// Where a parsed value goes. A `bool` makes a flag; a vector may be given many times.
using Destination = std::variant<bool*, std::string*, int64_t*, double*, std::optional<std::string>*,
                                 std::optional<int64_t>*, std::optional<double>*, std::vector<std::string>*>;

struct Option {
  std::string names;  ///< "-o,--output", or "PROFILE" for a positional argument.
  Destination destination;
  std::string help;
  std::string value_name;  ///< "FILE", "N".
  std::vector<std::string> choices;
  bool required = false;
  int values_each_time = 1;        ///< How many values a vector takes at once: 2 for `-L NAME VALUES`.
  bool value_is_optional = false;  ///< If the value is left out, a string gets "".

  [[nodiscard]] bool is_positional() const { return !names.starts_with('-'); }
  [[nodiscard]] bool is_flag() const { return std::holds_alternative<bool*>(destination); }
  [[nodiscard]] bool repeats() const { return std::holds_alternative<std::vector<std::string>*>(destination); }
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Option> options;
  /// Receives the words after `--`, for a command that runs another.
  std::vector<std::string>* trailing_command = nullptr;
  std::vector<Command> subcommands;
  /// Owns the options' destinations, through a captured shared pointer. Returns the exit status.
  std::function<int()> run;
  /// What the command ends with, instead of 2, on bad usage or input.
  std::function<ExitStatus()> bad_input_status;
  bool hidden = false;  ///< For scripts rather than people: left out of the help, the man page and the completions.
};

}  // namespace whittle::cli
