#include "measure/snapshot.h"

#include <fmt/core.h>

// Debian ships libiberty without the header for this one.
extern "C" void* md5_buffer(const char* bytes, size_t length, void* digest);

namespace whittle {
namespace {

constexpr uintmax_t max_source_size = uintmax_t{128} << 20;

bool is_stale(const Path& path, std::string_view text, const SourceOrigin& origin) {
  std::error_code error;
  // A system header's time is that of its package, which says nothing about a program that uses it.
  const bool system_header = path.native().starts_with("/usr/include/") || path.native().starts_with("/usr/lib/");
  if (!origin.md5) return !system_header && std::filesystem::last_write_time(path, error) > origin.built;
  alignas(4) std::array<uint8_t, 16> digest{};
  md5_buffer(text.data(), text.size(), digest.data());
  return digest != *origin.md5;
}

}  // namespace

void take_snapshot(Profile& profile, std::span<const SourceOrigin> origins, const Path& directory) {
  std::vector<std::string_view> stale;
  for (size_t index = 0; index < profile.files.size(); ++index) {
    SourceFile& file = profile.files[index];
    if (origins[index].packaged && !file.path.starts_with('/')) continue;
    const Path path = directory / file.path;
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(path, error);  // Fails for a device or a pipe.
    if (error) continue;
    if (size > max_source_size) {
      profile.warnings.push_back(fmt::format("{} is over 128 MiB, so its text is not in the profile", file.path));
      continue;
    }
    file.text = try_read_file(path);
    file.stale = file.text && is_stale(path, *file.text, origins[index]);
    if (file.stale) stale.emplace_back(file.path);
  }
  if (stale.empty()) return;
  const std::string others = stale.size() == 1 ? "" : fmt::format(" and {} more", stale.size() - 1);
  profile.warnings.push_back(fmt::format("{}{} changed after the program was built, so lines may not match; rebuild it",
                                         stale.front(), others));
}

}  // namespace whittle
