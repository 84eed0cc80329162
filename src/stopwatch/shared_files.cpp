#include "stopwatch/shared_files.h"

#include <absl/strings/str_split.h>
#include <sys/stat.h>

namespace whittle::stopwatch {

std::set<Path> paths_named_by(const Invocation& invocation) {
  std::set<Path> paths;
  const auto add = [&](const std::string& name) {
    std::error_code error;
    const Path absolute = std::filesystem::absolute(invocation.directory / name, error);
    if (Path path = std::filesystem::weakly_canonical(absolute, error); !error) paths.insert(std::move(path));
  };
  for (const std::string& word : invocation.words) {
    add(word);
    for (const auto piece : absl::StrSplit(word, absl::ByAnyChar(" \t\n'\"=<>|&;()"), absl::SkipEmpty())) {
      add(std::string(piece));
    }
  }
  return paths;
}

std::optional<SharedFiles::Version> SharedFiles::version_of(const Path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  // Unlike the time of modification, that of the last change cannot be set back, as `cp -p` does.
  return Version{status.st_ctim.tv_sec, status.st_ctim.tv_nsec, status.st_size};
}

void SharedFiles::note_use(size_t command, const Path& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  if (is_new) entry->second.first_version = version_of(path);
  entry->second.commands.insert(command);
}

void SharedFiles::look_for_changes() {
  for (auto& [path, file] : files_) {
    if (file.commands.size() > 1 && !file.has_changed) file.has_changed = version_of(path) != file.first_version;
  }
}

std::vector<ContestedFile> SharedFiles::contested() const {
  std::vector<ContestedFile> contested;
  for (const auto& [path, file] : files_) {
    if (file.has_changed) contested.push_back({path, {file.commands.begin(), file.commands.end()}});
  }
  return contested;
}

}  // namespace whittle::stopwatch
