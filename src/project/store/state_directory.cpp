#include "project/store/state_directory.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "project/config/project_folder.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;

/// Root may write anywhere, so the folder's mode is looked at too: it tells /proc, or a folder that is meant to stay
/// as it is.
bool is_writable(const Path& folder) {
  struct stat status{};
  return access(folder.c_str(), W_OK) == 0 && stat(folder.c_str(), &status) == 0 && (status.st_mode & 0222) != 0;
}

}  // namespace

Path state_directory() {
  if (const std::optional<Path> project = find_project_folder()) return *project / ".whittle";
  std::error_code error;
  const Path here = fs::current_path(error);
  const std::optional<Path> cache = cache_directory();
  const bool read_only = !is_writable(here) && !fs::exists(here / ".whittle", error);
  return read_only && cache ? *cache / "state" : here / ".whittle";
}

void create_state_directory(const Path& state) {
  if (std::error_code error; fs::exists(state / ".gitignore", error)) return;
  create_state_folder(state);
  write_file_atomically(state / ".gitignore", "*\n");
}

void create_state_folder(const Path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) return;
  throw bad_input("cannot create {}: {}; work in a folder that you can write to, or name an output with -o",
                  folder.string(), error.message());
}

}  // namespace whittle
