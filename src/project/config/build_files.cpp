#include "project/config/build_files.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"

namespace whittle {
namespace {

/// By the text that refers to each, such as `${PROJECT_NAME}`.
using CmakeVariables = std::map<std::string, Words>;

/// A list is filled in only where it is the whole word.
Words expanded(std::string word, const CmakeVariables& variables) {
  if (const auto whole = variables.find(word); whole != variables.end()) return whole->second;
  for (const auto& [reference, value] : variables) {
    if (value.size() == 1 && value[0].find('$') == std::string::npos) word = with_replaced(word, reference, value[0]);
  }
  return {word};
}

void note_variable(const Words& command, CmakeVariables& variables) {
  constexpr size_t longest = 100'000;  // A variable that is set from itself can double with each line.
  if (command[0] == "project") variables["${PROJECT_NAME}"] = {command[1]};
  if (command[0] == "set" && command.size() > 2 && absl::StrJoin(command, " ").size() < longest)
    variables["${" + command[1] + "}"] = {command.begin() + 2, command.end()};
}

std::vector<Words> read_cmake_file(const Path& folder, CmakeVariables& variables) {
  std::vector<Words> commands;
  Words command;
  for (const Words& line : lines_of_words(folder / "CMakeLists.txt", "(\"")) {
    for (const std::string& word : line) {
      if (const std::string bare = word.substr(0, word.find(')')); !bare.empty()) {
        const Words words = command.empty() ? Words{absl::AsciiStrToLower(bare)} : expanded(bare, variables);
        command.insert(command.end(), words.begin(), words.end());
      }
      if (!word.ends_with(')')) continue;
      if (command.size() == 1) command.emplace_back();  // As in `endif()`.
      if (command.size() >= 2) note_variable(commands.emplace_back(command), variables);
      command.clear();
    }
  }
  return commands;
}

}  // namespace

std::vector<Words> lines_of_words(const Path& file, std::string_view punctuation) {
  std::vector<Words> lines;
  for (std::string line : pieces(try_read_file(file).value_or(""), '\n')) {
    line.erase(std::min(line.find('#'), line.size()));
    const auto is_gap = [&](char letter) {
      return absl::ascii_isspace(letter) || punctuation.find(letter) != std::string::npos;
    };
    std::ranges::replace_if(line, is_gap, ' ');
    if (auto words = pieces(line, ' '); !words.empty()) lines.push_back(std::move(words));
  }
  return lines;
}

std::vector<Words> cmake_commands(const Path& project, const Path& subfolder) {
  CmakeVariables variables;
  Path folder = project;
  std::vector<Words> commands = read_cmake_file(folder, variables);
  for (const Path& name : subfolder) commands = read_cmake_file(folder /= name, variables);
  return commands;
}

std::set<std::string> cmake_conditions_of(const Path& project, const Path& subfolder, const std::string& target) {
  std::set<std::string> conditions;
  const auto add_those_around = [&](const Path& folder, const auto& is_wanted) {
    std::vector<Words> open;
    for (const Words& command : cmake_commands(project, folder)) {
      if (command[0] == "if") open.emplace_back();
      if (open.empty()) continue;
      if (command[0] == "if" || command[0] == "elseif" || command[0] == "else") open.back() = command;
      if (command[0] == "endif") open.pop_back();
      if (!is_wanted(command)) continue;
      for (const Words& words : open) {
        for (size_t word = 1; word < words.size(); ++word) {
          if (words[word - 1] != "NOT") conditions.insert(words[word]);
        }
      }
    }
  };
  add_those_around(subfolder,
                   [&](const Words& command) { return command[0] == "add_executable" && command[1] == target; });
  for (Path above = subfolder; !above.empty();) {
    above = above.parent_path();
    add_those_around(above, [&](const Words& command) {
      const std::string added = (above / command[1] / "").lexically_normal();
      return command[0] == "add_subdirectory" && (subfolder / "").native().starts_with(added);
    });
  }
  return conditions;
}

std::vector<Words> make_rules(const Path& file) {
  std::vector<Words> rules;
  std::map<std::string, Words> variables;
  for (const Words& words : lines_of_words(file, "")) {
    if (words.size() >= 3 && words[1].ends_with('='))
      variables["$(" + words[0] + ")"] = {words.begin() + 2, words.end()};
    const bool is_spaced = words.size() > 1 && words[1] == ":";
    if ((!is_spaced && !words[0].ends_with(':')) || words[0].starts_with('.') || words[0].starts_with('%')) continue;
    Words& rule = rules.emplace_back();
    for (const std::string& word : words) {
      const std::string bare = word.substr(0, word.find(':'));
      const Words values = variables.contains(bare) ? variables[bare] : Words{bare};
      if (!bare.empty()) rule.insert(rule.end(), values.begin(), values.end());
    }
    if (rule.empty()) rules.pop_back();
  }
  return rules;
}

Path makefile_in(const Path& folder) {
  for (const char* name : {"GNUmakefile", "makefile", "Makefile"}) {
    if (std::filesystem::exists(folder / name)) return folder / name;
  }
  return {};
}

}  // namespace whittle
