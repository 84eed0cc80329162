#include "valgrind/standing_options.h"

#include <absl/strings/str_split.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/files.h"

namespace whittle::valgrind {
namespace {

/// Like Valgrind, this passes over a file that someone else could have written.
std::string options_in(const Path& folder) {
  const Path path = folder / ".valgrindrc";
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  const bool is_trusted = S_ISREG(status.st_mode) && status.st_uid == geteuid() && (status.st_mode & S_IWOTH) == 0;
  return is_trusted ? try_read_file(path).value_or("") : "";
}

}  // namespace

std::vector<std::string> standing_options() {
  const char* const home = std::getenv("HOME");
  const char* const variable = std::getenv("VALGRIND_OPTS");
  std::error_code error;
  const bool is_at_home = home != nullptr && std::filesystem::equivalent(home, ".", error);
  const std::string all = (home == nullptr ? "" : options_in(home)) + ' ' + (variable == nullptr ? "" : variable) +
                          ' ' + (is_at_home ? "" : options_in("."));
  return absl::StrSplit(all, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
}

}  // namespace whittle::valgrind
