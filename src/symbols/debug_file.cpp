#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include <cstdlib>

#include "base/pieces.h"

namespace whittle {
namespace {

std::vector<Path> debug_roots() {
  std::vector<Path> roots;
  const char* variable = std::getenv("WHITTLE_DEBUG_PATH");
  for (const std::string& root : pieces(variable == nullptr ? "" : variable, ':')) roots.emplace_back(root);
  roots.emplace_back("/usr/lib/debug");
  return roots;
}

/// A debug file of another build would give wrong names silently.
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
    for (const Path& root : roots)
      candidates.push_back(root / ".build-id" / id.substr(0, 2) / (id.substr(2) + ".debug"));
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

}  // namespace whittle
