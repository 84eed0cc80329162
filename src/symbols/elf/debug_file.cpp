#include "symbols/elf/debug_file.h"

#include <absl/strings/escaping.h>
#include <elfutils/libdwelf.h>
#include <zlib.h>

#include <cstdlib>

#include "base/text.h"

namespace whittle {
namespace {

constexpr const char* system_debug_root = "/usr/lib/debug";

Path path_by_build_id(const Path& root, const std::string& id) {
  return root / ".build-id" / id.substr(0, 2) / (id.substr(2) + ".debug");
}

std::vector<Path> debug_roots() {
  std::vector<Path> roots;
  const char* variable = std::getenv("WHITTLE_DEBUG_PATH");
  for (const std::string& root : pieces(variable == nullptr ? "" : variable, ':')) roots.emplace_back(root);
  roots.emplace_back(system_debug_root);
  return roots;
}

/// Whether `candidate` is the debug file of this very build. That of another build would silently give wrong names.
bool belongs_to(const ElfFile& candidate, const ElfFile& object, GElf_Word linked_checksum) {
  if (candidate.identity() == object.identity()) return false;
  if (!object.build_id().empty()) return candidate.build_id() == object.build_id();
  const std::string_view content = candidate.content();
  return crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size()) == linked_checksum;
}

}  // namespace

std::optional<ElfFile> find_debug_file(const ElfFile& object) {
  if (object.debug_section("info") != nullptr) return std::nullopt;
  const std::vector<Path> roots = debug_roots();
  std::vector<Path> candidates;
  if (const std::string& id = object.build_id(); id.size() > 2) {
    for (const Path& root : roots) candidates.push_back(path_by_build_id(root, id));
  }
  GElf_Word checksum = 0;
  if (const char* link = dwelf_elf_gnu_debuglink(object.handle(), &checksum)) {
    const Path folder = object.path().parent_path();
    candidates.insert(candidates.end(), {folder / link, folder / ".debug" / link});
    for (const Path& root : roots)
      candidates.insert(candidates.end(), {root / folder.relative_path() / link, root / link});
  }
  for (const Path& path : candidates) {
    std::optional<ElfFile> candidate = ElfFile::open(path);
    if (candidate && belongs_to(*candidate, object, checksum)) return candidate;
  }
  return std::nullopt;
}

std::optional<ElfFile> find_supplement(const ElfFile& holder) {
  const ElfSection* section = holder.section(".gnu_debugaltlink");
  const std::string_view link = section == nullptr ? "" : section->bytes();  // A path, a NUL and a build ID.
  const size_t path_end = link.find('\0');
  if (path_end == std::string_view::npos || link.size() - path_end < 3) return std::nullopt;
  const std::string id = absl::BytesToHexString(std::string(link.substr(path_end + 1)));
  if (auto installed = ElfFile::open(path_by_build_id(system_debug_root, id))) return installed;
  std::error_code error;
  return ElfFile::open(std::filesystem::canonical(holder.path(), error).parent_path() / link.substr(0, path_end));
}

}  // namespace whittle
