#include "measure/harnesses/go_test_command.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace whittle {
namespace {

using Names = std::initializer_list<std::string_view>;

bool is_among(std::string_view name, Names names) { return std::ranges::count(names, name) != 0; }

bool is_for_suite(std::string_view flag) {
  return is_among(flag, {"bench", "benchmem", "cpu", "short", "skip", "timeout", "v"});
}

/// whittle chooses these itself.
bool is_needless(std::string_view flag) { return is_among(flag, {"benchtime", "count", "run"}); }

bool takes_value(std::string_view flag) {
  return is_needless(flag) ||
         is_among(flag, {"bench", "cpu", "skip", "timeout", "tags", "gcflags", "ldflags", "mod", "p", "pgo"});
}

}  // namespace

void refuse_go_test(std::span<const std::string> command) {
  if (command.size() < 2 || Path(command[0]).filename() != "go" || command[1] != "test") return;
  std::vector<std::string> build = {command[0], "test", "-c", "-o", "bench.test"};
  std::vector<std::string> run = {"whittle", "run", "--harness", "go", "--", "./bench.test"};
  for (size_t at = 2; at < command.size(); ++at) {
    std::string word = command[at];
    if (!word.starts_with('-')) {
      build.push_back(word.ends_with("...") ? "ONE_PACKAGE" : word);
      continue;
    }
    word.erase(0, word.find_first_not_of('-'));
    if (word.starts_with("test.")) word.erase(0, word.find('.') + 1);
    const std::string flag = word.substr(0, word.find('='));
    if (flag == word && takes_value(flag) && at + 1 < command.size()) word += '=' + command[++at];
    if (is_for_suite(flag)) {
      run.push_back("-test." + word);
    } else if (!is_needless(flag)) {
      build.push_back('-' + word);
    }
  }
  throw bad_input("`go test` builds a program and deletes it, and whittle needs that program; type\n  {}\n  {}",
                  shell_quoted(build), shell_quoted(run));
}

}  // namespace whittle
