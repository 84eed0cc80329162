#include "symbols/naming/snapshot.h"

#include <fmt/core.h>

#include <algorithm>

#include "symbols/cache/source_cache.h"

namespace whittle {
namespace {

constexpr size_t max_source_size = size_t{128} << 20;
constexpr size_t max_prepared_total = size_t{32} << 20;

std::optional<struct stat> regular_file_status(const Path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? std::optional(status) : std::nullopt;
}

bool is_newer_than_build(const Path& path, const SourceOrigin& origin) {
  // A system header's time is that of its package, which says nothing about a program that uses it.
  if (path.native().starts_with("/usr/include/") || path.native().starts_with("/usr/lib/")) return false;
  std::error_code error;
  return std::filesystem::last_write_time(path, error) > origin.built;
}

void warn_of_stale_files(Profile& profile) {
  const auto first = std::ranges::find(profile.files, true, &SourceFile::stale);
  if (first == profile.files.end()) return;
  const auto more = std::ranges::count(profile.files, true, &SourceFile::stale) - 1;
  profile.warnings.push_back(fmt::format("{}{} changed after the program was built, so lines may not match; rebuild it",
                                         first->path, more == 0 ? "" : fmt::format(" and {} more", more)));
}

}  // namespace

Snapshot::Version Snapshot::version_of(const struct stat& status) {
  return {status.st_dev, status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

bool Snapshot::is_worth_preparing(size_t size) const {
  return size >= min_cached_text_size && size <= max_prepared_total - prepared_size_;
}

void Snapshot::prepare(std::string_view path, bool has_md5) {
  const std::optional<struct stat> status = regular_file_status(directory_ / path);
  const size_t size = status ? status->st_size : 0;
  if (!is_worth_preparing(size)) return;
  if (prepared_.contains(version_of(*status))) return;
  std::optional<std::string> plain = try_read_file(directory_ / path);
  if (!plain) return;
  prepared_size_ += size;
  Text text{.md5 = has_md5 ? std::optional(md5_with_cache(*plain)) : std::nullopt,
            .compressed = compress_with_cache(*plain)};
  text.plain = std::move(*plain);
  prepared_.emplace(version_of(*status), std::move(text));
}

CompressedTexts Snapshot::take(Profile& profile, std::span<const SourceOrigin> origins) {
  CompressedTexts compressed;
  SourceFinder finder(profile, directory_, source_map_);
  for (Index row = 0; row < profile.files.size(); ++row) {
    SourceFile& file = profile.files[row];
    const SourceOrigin& origin = origins[row];
    std::optional<Path> found = finder.mapped(row);
    if (!found && (!origin.packaged || file.path.starts_with('/'))) {
      found = finder.find(row, origin.binary_folders, origin.md5);
    }
    if (!found) continue;
    const Path& path = *found;
    const std::optional<struct stat> status = regular_file_status(path);
    if (!status) continue;
    if (static_cast<size_t>(status->st_size) > max_source_size) {
      profile.warnings.push_back(fmt::format("{} is over 128 MiB, so its text is not in the profile", file.path));
      continue;
    }
    std::optional<Md5> md5;
    if (auto prepared = prepared_.extract(version_of(*status))) {
      file.text = std::move(prepared.mapped().plain);
      compressed[row] = std::move(prepared.mapped().compressed);
      md5 = prepared.mapped().md5;
    } else {
      file.text = try_read_file(path);
      if (const size_t size = file.text ? file.text->size() : 0; is_worth_preparing(size)) {
        prepared_size_ += size;
        compressed[row] = compress_with_cache(*file.text);
      }
    }
    if (!file.text) continue;
    if (origin.md5 && !md5) md5 = md5_with_cache(*file.text);
    file.stale = origin.md5 ? origin.md5 != md5 : is_newer_than_build(path, origin);
  }
  warn_of_stale_files(profile);
  for (std::string& warning : finder.warnings()) profile.warnings.push_back(std::move(warning));
  return compressed;
}

}  // namespace whittle
