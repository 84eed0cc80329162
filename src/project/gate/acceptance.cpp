#include "project/gate/acceptance.h"

#include <algorithm>

#include "base/error.h"
#include "base/suggestion.h"
#include "base/text.h"

namespace whittle {
namespace {

Acceptance parse_acceptance(std::string text, std::vector<std::string> names) {
  std::ranges::replace_if(text, [](char letter) { return letter == '\t' || letter == '\r'; }, ' ');
  names.emplace_back("all");
  Acceptance acceptance;
  for (const std::string& name : names) {  // Names may hold spaces, so the longest that fits is meant.
    if ((text + ' ').starts_with(name + ' ') && name.size() > acceptance.benchmark.size()) acceptance.benchmark = name;
  }
  if (acceptance.benchmark.empty()) {
    throw bad_input("it must start with a benchmark; {}", suggestion(text.substr(0, text.find(' ')), names));
  }
  text.erase(0, acceptance.benchmark.size());
  for (const std::string& word : pieces(text.substr(0, text.find('(')), ' ')) {
    if (const auto limit = Limit::parse(word)) {
      acceptance.limit = limit;
    } else if (word == "size" || std::ranges::count(event_names(), word) != 0) {
      acceptance.what = word;
    } else {
      throw bad_input("`{}` is no limit, event or `size`; put a reason in parentheses", word);
    }
  }
  return acceptance;
}

}  // namespace

std::vector<Acceptance> read_acceptances(const Repository& repository, const std::string& base,
                                         const std::vector<std::string>& benchmarks,
                                         std::vector<std::string>& warnings) {
  // Each trailer gets a leading space, so that none can be taken for git's own "commit ID" line.
  const std::string format =
      fmt::format("--format=%x20%(trailers:key={},valueonly,unfold,separator=%x0a%x20)", accept_trailer);
  std::vector<Acceptance> acceptances;
  std::string commit;
  for (const std::string& line : pieces(git(repository.top(), {"rev-list", format, base + "..HEAD", "--"}), '\n')) {
    if (line.starts_with("commit ")) commit = line.substr(line.find(' ') + 1);
    if (!line.starts_with(' ') || line.size() == 1) continue;
    try {
      acceptances.push_back(parse_acceptance(line.substr(1), benchmarks));
      acceptances.back().commit = commit;
    } catch (const Error& error) {
      warnings.push_back(
          fmt::format("`{}:{}` in {} accepts nothing: {}", accept_trailer, line, short_id(commit), error.what()));
    }
  }
  return acceptances;
}

}  // namespace whittle
