#include "measure/environment.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace whittle {
namespace {

constexpr std::string_view clean_search_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// A bare NAME takes the caller's value.
std::vector<std::string> given_variables(const RunOptions& options) {
  std::vector<std::string> variables;
  for (const std::string& given : options.environment) {
    if (given.empty() || given.front() == '=') throw bad_input("--env takes NAME=VALUE, or NAME for your own value");
    if (given.find('=') != std::string::npos) {
      variables.push_back(given);
    } else if (const char* value = std::getenv(given.c_str())) {
      variables.push_back(given + '=' + value);
    }
  }
  return variables;
}

/// The PATH among `variables`, with each relative folder taken from the `directory` where the command runs.
std::optional<std::string> given_search_path(const std::vector<std::string>& variables, const Path& directory) {
  const std::optional<std::string_view> given = search_path_in(variables);
  if (!given) return std::nullopt;
  std::vector<std::string> folders = absl::StrSplit(std::string(*given), ':');
  for (std::string& folder : folders) folder = directory / folder;
  return absl::StrJoin(folders, ":");
}

void require_executable(const Path& path, const std::string& shown) {
  std::error_code error;
  const bool is_folder = std::filesystem::is_directory(path, error);
  if (!is_folder && access(path.c_str(), X_OK) == 0) return;
  const int cause = is_folder ? EISDIR : errno;
  const char* advice = cause == EACCES ? "make it executable, or name its interpreter first" : "check the path";
  throw Error(cause == ENOENT ? ErrorKind::not_found : ErrorKind::cannot_execute,
              fmt::format("cannot run {}: {}; {}", shown, errno_text(cause), advice));
}

Path search_for(const std::string& name, const Path& directory, const std::optional<std::string>& given_path) {
  if (auto found = given_path ? find_program(name, *given_path) : std::nullopt) return *found;
  if (auto found = find_program(name)) return *found;
  std::error_code error;
  const bool is_here = std::filesystem::is_regular_file(directory / name, error);
  throw Error(ErrorKind::not_found, fmt::format("cannot find {} in PATH; {}", name,
                                                is_here ? "for the file here, write ./" + name : "check the name"));
}

/// The clean PATH, after the command's own folder where that is not in it. A Python in a virtual environment finds its
/// library, and cargo its rustc, by searching PATH again.
std::string search_path_finding(Path& executable) {
  const std::optional<Path> clean = find_program(executable.filename().native(), clean_search_path);
  std::error_code error;
  if (!clean || !std::filesystem::equivalent(clean->parent_path(), executable.parent_path(), error)) {
    return fmt::format("{}:{}", executable.parent_path().string(), clean_search_path);
  }
  executable = *clean;  // /bin/sh or /usr/bin/sh must not depend on the order of the caller's PATH.
  return std::string(clean_search_path);
}

}  // namespace

PreparedCommand prepare_command(const RunOptions& options) {
  if (options.command.empty()) throw bad_input("there is no command to run");
  const std::string& name = options.command.front();
  const std::vector<std::string> variables = given_variables(options);
  const bool is_path = name.find('/') != std::string::npos;
  if (is_path) require_executable(options.directory / name, name);
  Path executable =
      is_path ? Path(name) : search_for(name, options.directory, given_search_path(variables, options.directory));

  if (!options.settings.hermetic) return {executable, with_variables(current_environment(), variables)};
  const std::string search_path = is_path ? std::string(clean_search_path) : search_path_finding(executable);
  Environment environment =
      with_variables({"HOME=/nonexistent", "LANG=C.UTF-8", "PATH=" + search_path, "TZ=UTC"}, variables);
  std::ranges::sort(environment);
  return {executable, environment};
}

std::string environment_hash(Environment environment) {
  // These are the shell's own bookkeeping, and differ between any two checkouts.
  std::erase_if(environment, [](const std::string& variable) {
    return variable.starts_with("PWD=") || variable.starts_with("OLDPWD=") || variable.starts_with("_=");
  });
  std::ranges::sort(environment);
  std::string all;
  for (const std::string& variable : environment) all += variable + '\0';
  return content_hash(all).substr(0, 16);
}

}  // namespace whittle
