#include "workspace/git.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace whittle {
namespace {

std::string without_last_newline(std::string text) {
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

/// Takes the text up to the next separator off the front of `text`.
std::string next_field(std::string_view& text, char separator) {
  const std::string field(text.substr(0, text.find(separator)));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

}  // namespace

std::vector<std::string> environment_without_git() {
  return with_variables(current_environment(), {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX",
                                                "GIT_COMMON_DIR", "GIT_IMPLICIT_WORK_TREE"});
}

ProcessResult try_git(const Path& folder, const std::vector<std::string>& arguments,
                      const std::optional<std::string>& input) {
  std::vector<std::string> command{"git", "--no-optional-locks", "-c", "core.hooksPath=/dev/null",
                                   "-c",  "core.fsmonitor=",     "-c", "gc.auto=0"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  // We fetch only from addresses that a repository names, so git must trust them as little as it does for submodules.
  // What git fetches by itself for a partial clone comes from the user's own remote.
  Environment environment = environment_without_git();
  const bool fetches = std::ranges::count(arguments, "fetch") != 0;
  if (fetches) environment = with_variables(environment, {"GIT_PROTOCOL_FROM_USER=0"});
  return run_process(command, {.directory = folder, .environment = environment, .input_text = input});
}

std::string git(const Path& folder, const std::vector<std::string>& arguments,
                const std::optional<std::string>& input) {
  ProcessResult result = try_git(folder, arguments, input);
  if (result.succeeded()) return without_last_newline(std::move(result.output));
  throw could_not_measure("`git {}` failed in {}:\n{}", shell_quoted(arguments), folder.string(),
                          without_last_newline(result.errors));
}

std::optional<std::string> git_answer(const Path& folder, const std::vector<std::string>& arguments) {
  ProcessResult result = try_git(folder, arguments);
  return result.succeeded() ? std::optional(without_last_newline(std::move(result.output))) : std::nullopt;
}

Repository::Repository(const Path& folder) {
  const ProcessResult found =
      try_git(folder, {"rev-parse", "--show-toplevel", "--git-common-dir", "--is-shallow-repository"});
  const std::vector<std::string> lines = pieces(found.output, '\n');
  if (!found.succeeded() || lines.size() != 3) {
    throw bad_input("revisions need a git work tree, and git finds none at {}:\n{}", folder.string(),
                    without_last_newline(found.errors));
  }
  top_ = std::filesystem::canonical(lines[0]);
  common_directory_ = std::filesystem::canonical(folder / lines[1]);
  shallow_ = lines[2] == "true";
}

std::optional<std::string> Repository::find_commit(const std::string& name) const {
  // Git would take such a name for an option, and before 2.30 its rev-parse has no --end-of-options.
  if (name.starts_with('-')) return std::nullopt;
  auto found = git_answer(top_, {"rev-parse", "--verify", "--quiet", name + "^{commit}"});
  return found && !found->starts_with('^') ? found : std::nullopt;
}

std::string Repository::commit(const std::string& name) const {
  if (auto found = find_commit(name)) return *found;
  if (find_commit("origin/" + name)) throw bad_input("there is no revision {0}; did you mean origin/{0}?", name);
  if (shallow_) throw bad_input("there is no revision {}, and {}", name, shallow_advice);
  throw bad_input("there is no revision {}; check the spelling, or `git fetch` it", name);
}

std::optional<std::string> Repository::find_merge_base(const std::string& one, const std::string& other) const {
  return git_answer(top_, {"merge-base", one, other});
}

std::string Repository::merge_base(const std::string& one, const std::string& other) const {
  if (auto found = find_merge_base(commit(one), commit(other))) return *found;
  if (shallow_) throw bad_input("{} and {} have no common ancestor here, as {}", one, other, shallow_advice);
  throw bad_input("{} and {} have no common ancestor; compare them with `whittle diff` instead", one, other);
}

std::vector<Commit> Repository::log(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(),
                   {"rev-list", "--reverse", "--date-order", "--encoding=UTF-8", "--format=%H%x00%P%x00%cs%x00%s"});
  arguments.emplace_back("--");
  std::vector<Commit> commits;
  for (const std::string& line : pieces(git(top_, arguments), '\n')) {
    if (line.starts_with("commit ")) continue;
    std::string_view rest = line;
    commits.push_back({.id = next_field(rest, '\0'),
                       .parents = pieces(next_field(rest, '\0'), ' '),
                       .date = next_field(rest, '\0'),
                       .subject = std::string(rest)});
  }
  return commits;
}

std::vector<Trailer> Repository::trailers(const std::string& range, std::string_view key) const {
  // Each trailer gets a leading space, so that none can be taken for git's own "commit ID" line.
  const std::string format = fmt::format("--format=%x20%(trailers:key={},valueonly,unfold,separator=%x0a%x20)", key);
  std::vector<Trailer> trailers;
  std::string commit;
  for (const std::string& line : pieces(git(top_, {"rev-list", format, range, "--"}), '\n')) {
    if (line.starts_with("commit ")) commit = line.substr(line.find(' ') + 1);
    if (line.starts_with(' ') && line.size() > 1) trailers.push_back({commit, line.substr(1)});
  }
  return trailers;
}

std::map<std::string, std::string> Repository::tags(const std::string& pattern) const {
  const std::string format =
      "--format=%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end) %(refname:strip=2)";
  std::map<std::string, std::string> tags;
  for (const std::string& line :
       pieces(git(top_, {"tag", "--list", "--no-column", "--sort=version:refname", format, "--", pattern}), '\n')) {
    std::string_view rest = line;
    const std::string commit = next_field(rest, ' ');
    tags.emplace(commit, rest);
  }
  return tags;
}

}  // namespace whittle
