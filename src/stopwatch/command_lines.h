#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stopwatch/session.h"

namespace whittle::stopwatch {

/// What to time, as it was typed. Each list of hooks is empty, or has one line for all commands, or one for each.
struct CommandLines {
  std::vector<std::string> commands;
  std::vector<std::string> names;
  std::vector<std::string> setup;
  std::vector<std::string> prepare;
  std::vector<std::string> conclude;
  std::vector<std::string> cleanup;
  std::vector<ParameterValues> parameters;
  std::optional<std::string> reference;  ///< Goes first, and takes no parameters.
  std::vector<std::string> shell;        ///< Its words, without `-c`; empty for none.
  Invocation streams;                    ///< Where every command's input and output go.
  bool at_once = false;                  ///< The commands will share a core, and not take turns.
};

struct Lineup {
  std::vector<Contender> contenders;
  std::vector<std::string> warnings;  ///< About lines that may not do what they seem to.
};

/// Throws `bad_input` for lines that make no sense.
Lineup line_up(const CommandLines& lines);

/// How to run an untimed line, such as a preparation. It always gets a shell, `sh` if none is named, and shows its
/// output only if the timed ones do.
Invocation hook_invocation(const std::string& line, std::vector<std::string> shell, const Invocation& streams);

}  // namespace whittle::stopwatch
