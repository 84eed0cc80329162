#include "engine/launcher/file_versions.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <utility>

#include "base/files.h"

namespace whittle::launcher {
namespace {

/// Several runs may share one process's descriptors.
constexpr size_t max_held_files = 128;

}  // namespace

std::string marked_as_another_file(const std::string& path) { return path + " (another file)"; }

std::string path_for_naming(std::string_view path, uint64_t bytes) {
  std::string own(path);
  struct stat status{};
  const bool is_another = bytes != 0 && stat(own.c_str(), &status) == 0 && std::cmp_not_equal(status.st_size, bytes);
  return is_another ? marked_as_another_file(own) : own;
}

Index FileVersions::number(const std::string& path, Index next) {
  struct stat status{};
  const bool present = path.starts_with('/') && stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  const Version version{status.st_dev, status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  const auto [latest, added] = latest_.try_emplace(path);
  if (!added && (!present || latest->second.first == version)) return latest->second.second;
  latest->second = {version, next};
  if (present && !is_packaged(path) && held_.size() < max_held_files) {
    held_[next] = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  }
  return next;
}

}  // namespace whittle::launcher
