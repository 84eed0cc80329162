#include "project/config/build_files.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"

namespace whittle {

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

std::vector<Words> cmake_commands(const Path& file) {
  std::vector<Words> commands;
  std::string project = "${PROJECT_NAME}";
  bool is_open = false;
  for (const Words& line : lines_of_words(file, "(\"")) {
    for (const std::string& word : line) {
      if (!std::exchange(is_open, !word.ends_with(')'))) commands.emplace_back();
      const std::string bare = word.substr(0, word.find(')'));
      Words& command = commands.back();
      if (bare.empty()) continue;
      command.push_back(command.empty() ? absl::AsciiStrToLower(bare)
                                        : with_replaced(bare, "${PROJECT_NAME}", project));
      if (command.size() == 2 && command[0] == "project") project = bare;
    }
  }
  std::erase_if(commands, [](const Words& command) { return command.size() < 2; });
  return commands;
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
      const Words expanded = variables.contains(bare) ? variables[bare] : Words{bare};
      if (!bare.empty()) rule.insert(rule.end(), expanded.begin(), expanded.end());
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
