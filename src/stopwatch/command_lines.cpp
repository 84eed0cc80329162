#include "stopwatch/command_lines.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/environment.h"
#include "base/error.h"
#include "base/shell_words.h"
#include "base/text.h"

namespace whittle::stopwatch {
namespace {

struct Entry {
  std::string line;
  Parameters parameters;
};

std::vector<Entry> entries_of(const CommandLines& lines) {
  std::vector<Entry> entries;
  if (lines.reference) entries.push_back({*lines.reference});
  for (const Parameters& parameters : combinations_of(lines.parameters)) {
    for (const std::string& command : lines.commands) entries.push_back({command, parameters});
    if (entries.size() > most_commands) throw bad_input("that makes over {} commands; give fewer", most_commands);
  }
  return entries;
}

std::string name_of_entry(const CommandLines& lines, const Entry& entry, size_t index) {
  const size_t skipped = lines.reference ? 1 : 0;
  if (index >= skipped) {
    // With parameters, a name for each typed command is a pattern for all that it becomes.
    size_t position = index - skipped;
    if (lines.names.size() == lines.commands.size()) position %= lines.names.size();
    if (position < lines.names.size()) return substituted(lines.names[position], entry.parameters);
  }
  std::string name = substituted(entry.line, entry.parameters);
  for (const auto& [parameter, value] : entry.parameters) {
    if (entry.line.find('{' + parameter + '}') == std::string::npos) {
      name += fmt::format(" ({} = {})", parameter, value);
    }
  }
  return name;
}

std::vector<std::string> words_of(const std::string& line, std::vector<std::string> shell,
                                  std::vector<std::string>& warnings) {
  if (!shell.empty()) {
    shell.insert(shell.end(), {"-c", line});
    return shell;
  }
  const ShellWords split = split_shell_words(line);
  if (split.words.empty()) throw bad_input("a command is empty; name a program to time");
  if (split.shell_syntax) {
    warnings.push_back(fmt::format("`{}` runs without a shell, so its `{}` is plain text; add `--shell sh` to have one",
                                   line, *split.shell_syntax));
  }
  return split.words;
}

/// `whittle time sort big.txt` is how time(1) is used, but names two commands here.
void refuse_unquoted_arguments(const CommandLines& lines) {
  const bool programs_may_appear = !lines.setup.empty() || !lines.prepare.empty() || !lines.parameters.empty();
  const auto is_one_word = [](const std::string& line) { return split_shell_words(line).words == std::vector{line}; };
  if (programs_may_appear || !lines.shell.empty() || !std::ranges::all_of(lines.commands, is_one_word)) return;
  for (size_t index = 1; index < lines.commands.size(); ++index) {
    const std::string& word = lines.commands[index];
    const bool is_path = word.find('/') != std::string::npos;
    const bool is_program = is_path ? access(word.c_str(), X_OK) == 0 : find_program(word).has_value();
    if (is_program) continue;
    throw bad_input("`{}` is not a program; if it is an argument, write `whittle time -- {}`", word,
                    shell_quoted(lines.commands));
  }
}

void refuse_unfit_company(size_t commands) {
  // With more, each would find the caches cold in every time slice, and together they could exhaust the memory.
  constexpr size_t most_at_once = 16;
  if (commands < 2) {
    throw bad_input("--shared-core compares commands that run at once; give a second command, or leave it out");
  }
  if (commands > most_at_once) {
    throw bad_input(
        "--shared-core runs at most {} commands at once, and these are {}; time them in groups, each with "
        "the same --reference",
        most_at_once, commands);
  }
}

/// A hook that is typed once for each command is taken to be meant so, even if the lines are equal.
void refuse_common_hook(const std::vector<std::string>& given, const std::vector<Entry>& entries,
                        std::string_view flag) {
  if (given.size() != 1) return;
  std::set<std::string> seen;
  for (const Entry& entry : entries) {
    const std::string line = substituted(given.front(), entry.parameters);
    if (seen.insert(line).second) continue;
    throw bad_input(
        "with --shared-core, {0} `{1}` would run for one command in the middle of another's run; give {0} "
        "once for each command, so that each has its own files",
        flag, line);
  }
}

}  // namespace

Invocation hook_invocation(const std::string& line, std::vector<std::string> shell, const Invocation& streams) {
  if (shell.empty()) shell = {"/bin/sh"};
  shell.insert(shell.end(), {"-c", line});
  return {.words = std::move(shell),
          .directory = streams.directory,
          .variables = streams.variables,
          .output = streams.shows_output() ? streams.output : Invocation::Output::file};
}

Lineup line_up(const CommandLines& lines) {
  refuse_unquoted_arguments(lines);
  const std::vector<Entry> entries = entries_of(lines);
  if (lines.names.size() > entries.size()) {
    throw bad_input("--command-name is given {} times for {} commands", lines.names.size(), entries.size());
  }
  if (lines.at_once) {
    refuse_unfit_company(entries.size());
    refuse_common_hook(lines.prepare, entries, "--prepare");
    refuse_common_hook(lines.conclude, entries, "--conclude");
  }
  Lineup lineup;
  for (size_t index = 0; index < entries.size(); ++index) {
    const Entry& entry = entries[index];
    const auto hook = [&](const std::vector<std::string>& given, std::string_view flag) -> std::optional<Invocation> {
      if (given.empty()) return std::nullopt;
      if (given.size() != 1 && given.size() != entries.size()) {
        throw bad_input("{} is given {} times for {} commands; give it once, or once for each", flag, given.size(),
                        entries.size());
      }
      return hook_invocation(substituted(given[index % given.size()], entry.parameters), lines.shell, lines.streams);
    };
    Invocation command = lines.streams;
    command.words = words_of(substituted(entry.line, entry.parameters), lines.shell, lineup.warnings);
    lineup.contenders.push_back({.name = name_of_entry(lines, entry, index),
                                 .parameters = entry.parameters,
                                 .command = std::move(command),
                                 .setup = hook(lines.setup, "--setup"),
                                 .prepare = hook(lines.prepare, "--prepare"),
                                 .conclude = hook(lines.conclude, "--conclude"),
                                 .cleanup = hook(lines.cleanup, "--cleanup")});
  }
  const auto setups_differ = [](const Contender& one, const Contender& other) {
    return one.setup && one.setup->words != other.setup->words;
  };
  if (std::ranges::adjacent_find(lineup.contenders, setups_differ) != lineup.contenders.end()) {
    lineup.warnings.push_back(fmt::format(
        "commands {}, so every --setup runs before any is timed; if one setup overwrites another's files, {}",
        lines.at_once ? "run at once" : "take turns", lines.at_once ? "give each its own" : "use --prepare instead"));
  }
  return lineup;
}

}  // namespace whittle::stopwatch
