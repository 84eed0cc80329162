#include "workspace/manifest.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <functional>

#include "base/text.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view manifest_header = "whittle manifest 1 ";
constexpr int64_t ns_per_second = 1'000'000'000;

/// `visit` gets each path from the top with its time, and says whether to look inside it. Links are not followed.
void walk(const Path& top, const std::string& folder, const std::function<bool(const std::string&, int64_t)>& visit) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(top / folder, error)) {
    paths.push_back(folder + entry.path().filename().native());
  }
  for (const std::string& path : paths) {
    struct stat status{};
    if (lstat((top / path).c_str(), &status) != 0) continue;
    const bool is_folder = S_ISDIR(status.st_mode);
    const int64_t modified_ns = is_folder ? 0 : (status.st_mtim.tv_sec * ns_per_second) + status.st_mtim.tv_nsec;
    if (visit(path, modified_ns) && is_folder) walk(top, path + '/', visit);
  }
}

bool ends_with_any(std::string_view path, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](std::string_view ending) { return path.ends_with(ending); });
}

bool describes_the_build(const std::string& path, const std::string& build_command) {
  return ends_with_any(path, {"akefile", ".mk", ".mak", "akefile.am", "akefile.in", "configure", "configure.ac",
                              "CMakeLists.txt", "CMakePresets.json", ".cmake", "meson.build", "Cargo.toml"}) ||
         build_command.find(Path(path).filename()) != std::string::npos;
}

bool is_header(std::string_view path) {
  return ends_with_any(path, {".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tcc", ".def"});
}

bool records_dependencies(std::string_view path) { return ends_with_any(path, {".d", ".Po", ".Plo", ".ninja_deps"}); }

}  // namespace

Manifest Manifest::of_tree(const Path& top, const std::vector<Edit>& edits) {
  Manifest manifest;
  walk(top, "", [&](const std::string& path, int64_t modified_ns) {
    manifest.entries_[path].modified_ns = modified_ns;
    return true;
  });
  for (const Edit& edit : edits) {
    const auto entry = manifest.entries_.find(edit.path);
    if (entry != manifest.entries_.end()) entry->second.edit_fingerprint = edit.fingerprint;
  }
  return manifest;
}

Manifest Manifest::load(const Path& file, const std::string& recipe) {
  const std::vector<std::string> records = pieces(try_read_file(file).value_or(""), '\0');
  Manifest manifest;
  if (records.empty() || records.front() != std::string(manifest_header) + recipe) return manifest;
  for (auto record = records.begin() + 1; record != records.end(); ++record) {  // TIME:FINGERPRINT:PATH
    const size_t first = record->find(':');
    const size_t second = record->find(':', first + 1);
    if (second == std::string::npos) return {};
    Entry& entry = manifest.entries_[record->substr(second + 1)];
    std::from_chars(record->data(), record->data() + first, entry.modified_ns);
    entry.edit_fingerprint = record->substr(first + 1, second - first - 1);
  }
  return manifest;
}

void Manifest::save(const Path& file, const std::string& recipe) const {
  std::string text = std::string(manifest_header) + recipe + '\0';
  for (const auto& [path, entry] : entries_) {
    text += fmt::format("{}:{}:{}", entry.modified_ns, entry.edit_fingerprint, path) + '\0';
  }
  write_file_atomically(file, text);
}

void Manifest::remove_unlisted(const Path& top) const {
  walk(top, "", [&](const std::string& path, int64_t) {
    const bool listed = entries_.contains(path);
    if (!listed) remove_tree(top / path);
    return listed;
  });
}

void Manifest::remove_all_debris(const Path& top) const {
  walk(top, "", [&](const std::string& path, int64_t modified_ns) {
    const auto entry = entries_.find(path);
    const bool stays =
        entry != entries_.end() && entry->second.modified_ns == modified_ns && entry->second.edit_fingerprint.empty();
    if (!stays) remove_tree(top / path);
    return stays;
  });
}

void Manifest::restore_time(const Path& top, const Edit& edit) const {
  const auto entry = entries_.find(edit.path);
  if (entry == entries_.end() || entry->second.edit_fingerprint != edit.fingerprint) return;
  const timespec time{entry->second.modified_ns / ns_per_second, entry->second.modified_ns % ns_per_second};
  const std::array times{time, time};
  utimensat(AT_FDCWD, (top / edit.path).c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

bool Manifest::needs_clean_build(const Manifest& next, const std::string& build_command) const {
  const bool has_dependencies = std::ranges::any_of(
      entries_, [](const auto& entry) { return entry.second.modified_ns != 0 && records_dependencies(entry.first); });
  for (const auto& [path, entry] : next.entries_) {
    const auto before = entries_.find(path);
    if (before != entries_.end() && before->second.modified_ns == entry.modified_ns) continue;
    if (describes_the_build(path, build_command) || (is_header(path) && !has_dependencies)) return true;
  }
  return std::ranges::any_of(entries_, [&](const auto& entry) {
    const std::string& path = entry.first;
    if (next.entries_.contains(path) || ends_with_any(path, {".md", ".rst", "whittle.toml"})) return false;
    return !has_dependencies || describes_the_build(path, build_command);
  });
}

void remove_tree(const Path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  chmod(path.c_str(), 0700);
  walk(path, "", [&](const std::string& inner, int64_t modified_ns) {
    return modified_ns == 0 && !fs::is_symlink(path / inner) && chmod((path / inner).c_str(), 0700) == 0;
  });
  fs::remove_all(path);
}

}  // namespace whittle
