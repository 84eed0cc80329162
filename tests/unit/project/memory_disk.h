#pragma once

#include <map>
#include <set>

#include "project/store/disk.h"

namespace whittle {

class MemoryDisk : public Disk {
 public:
  /// Thrown in the place of a write, as if the process had been killed just before it.
  struct Killed {};

  std::map<Path, std::string> files;
  std::chrono::seconds age_of_every_file{0};
  int writes_until_kill = -1;

  std::optional<std::string> read(const Path& file) override {
    return files.contains(file) ? std::optional(files.at(file)) : std::nullopt;
  }
  std::optional<std::chrono::seconds> age(const Path& file) override {
    return files.contains(file) ? std::optional(age_of_every_file) : std::nullopt;
  }
  std::optional<std::vector<Path>> list(const Path& folder) override {
    std::set<Path> entries;
    for (const auto& [file, content] : files) {
      if (file.native().starts_with(folder.native() + '/'))
        entries.insert(folder / *file.lexically_relative(folder).begin());
    }
    if (entries.empty()) return std::nullopt;
    return std::vector(entries.begin(), entries.end());
  }
  void prepare(const Path& /*folder*/) override {}
  void write(const Path& file, std::string_view content) override {
    if (writes_until_kill == 0) throw Killed();
    --writes_until_kill;
    files[file] = content;
  }
  uintmax_t remove(const Path& path) override {
    const auto removed = files.extract(path);
    return removed ? removed.mapped().size() : 0;
  }
  Descriptor lock_byte(const Path& /*file*/, off_t /*offset*/) override { return {}; }
};

}  // namespace whittle
