#include "formats/any_profile.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/descriptor.h"
#include "base/error.h"
#include "formats/callgrind/callgrind_reader.h"
#include "profile/profile_file.h"
#include "profile/source_finder.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t largest_source_bytes = uintmax_t{256} << 20;

std::string first_bytes(const Path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes(4096, '\0');
  bytes.resize(std::max<ssize_t>(read(file.get(), bytes.data(), bytes.size()), 0));
  return bytes;
}

/// A relative path is tried here, and from the profile's folder upwards.
void read_source_files(Profile& profile, const Path& profile_path, std::span<const std::string> source_map) {
  std::error_code error;
  const auto written = fs::last_write_time(profile_path, error);
  const std::vector<Path> folders{fs::absolute(profile_path, error).lexically_normal().parent_path()};
  SourceFinder finder(profile, "", source_map);
  for (Index row = 0; row < profile.files.size(); ++row) {
    std::optional<Path> path = finder.mapped(row);
    if (!path) path = finder.find(row, folders);
    if (!path) continue;
    const uintmax_t size = fs::file_size(*path, error);  // Fails for all but regular files.
    if (error || size == 0 || size > largest_source_bytes) continue;
    profile.files[row].text = try_read_file(*path);
    profile.files[row].stale = fs::last_write_time(*path, error) > written;
  }
  for (std::string& warning : finder.warnings()) profile.warnings.push_back(std::move(warning));
  const auto stale = std::ranges::count(profile.files, true, &SourceFile::stale);
  if (stale == 0) return;
  profile.warnings.push_back(fmt::format(
      "{}{} changed after {} was written, so lines may not match; `whittle run` keeps the source in its profile",
      std::ranges::find(profile.files, true, &SourceFile::stale)->path,
      stale == 1 ? "" : fmt::format(" and {} more", stale - 1), profile_path.string()));
}

Profile load_file(const Path& path, const std::string& name, const ProfileNeeds& needs) {
  if (is_whittle_profile(first_bytes(path))) {
    Profile profile = decode_profile(read_file(path), name);
    if (!needs.source_map.empty()) {
      profile.warnings.push_back(fmt::format("{} keeps its own source; give --source-map to `whittle run`", name));
    }
    return profile;
  }
  SiteDetail detail = needs.lines || needs.source ? SiteDetail::line : SiteDetail::function_and_file;
  if (needs.addresses) detail = SiteDetail::instruction;
  Profile profile = read_callgrind(path, {.detail = detail, .keep_calls = needs.calls, .name = name});
  if (needs.source) read_source_files(profile, path, needs.source_map);
  return profile;
}

/// A pipe, as in `<(ssh host cat run.out)`, can be read only once.
Profile load_stream(const Path& path, const ProfileNeeds& needs) {
  const Descriptor copy(memfd_create("profile", MFD_CLOEXEC));
  if (!copy || !write_all(copy.get(), read_file(path))) {
    throw bad_input("cannot hold {}: {}; save it to a file first", path.string(), errno_text());
  }
  return load_file(fmt::format("/proc/self/fd/{}", copy.get()), path, needs);
}

}  // namespace

Profile load_profile(const Path& path, const ProfileNeeds& needs) {
  check_source_map(needs.source_map, "--source-map");
  std::error_code error;
  return fs::is_fifo(path, error) ? load_stream(path, needs) : load_file(path, path, needs);
}

bool names_a_profile(const Path& path) {
  std::error_code error;
  if (fs::is_fifo(path, error)) return true;
  if (!fs::is_regular_file(path, error)) return false;
  return is_whittle_profile(first_bytes(path)) || starts_as_callgrind(path);
}

}  // namespace whittle
