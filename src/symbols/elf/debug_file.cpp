#include "symbols/elf/debug_file.h"

#include <absl/strings/escaping.h>
#include <elfutils/libdwelf.h>
#include <zlib.h>

#include <cstdlib>

#include "base/bytes.h"
#include "base/text.h"
#include "symbols/elf/debuginfod.h"

namespace whittle {
namespace {

constexpr const char* system_debug_root = "/usr/lib/debug";

Path path_by_build_id(const Path& root, const std::string& id) {
  return root / ".build-id" / id.substr(0, 2) / (id.substr(2) + ".debug");
}

/// Whether `candidate` is the debug file of this very build.
bool belongs_to(const ElfFile& candidate, const ElfFile& object, GElf_Word linked_checksum) {
  if (candidate.identity() == object.identity()) return false;
  if (!object.build_id().empty()) return candidate.build_id() == object.build_id();
  const std::string_view content = candidate.content();
  return crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size()) == linked_checksum;
}

/// The folder that a file is really in, whatever link led to it.
Path real_folder(const ElfFile& file) {
  std::error_code error;
  const Path real = std::filesystem::canonical(file.path(), error);
  return (error ? file.path() : real).parent_path();
}

struct SupplementLink {
  std::string_view path;  ///< Empty in the supplement itself.
  std::string id;
};

std::optional<SupplementLink> supplement_link(const ElfFile& file) {
  const auto hexadecimal = [](std::string_view bytes) { return absl::BytesToHexString({bytes.data(), bytes.size()}); };
  try {
    if (const ElfSection* section = file.section(".gnu_debugaltlink")) {
      ByteReader reader(section->bytes());
      const std::string_view path = reader.until_nul();
      return SupplementLink{path, hexadecimal(reader.take(reader.left()))};
    }
    if (const ElfSection* section = file.debug_section("sup")) {
      ByteReader reader(section->uncompressed_bytes());
      reader.take(3);  // Skips the version, and the flag that this is the supplement.
      const std::string_view path = reader.until_nul();
      return SupplementLink{path, hexadecimal(reader.take(reader.leb128()))};
    }
  } catch (const MalformedBytes&) {  // NOLINT(bugprone-empty-catch): the supplement is then reported as missing.
  }
  return std::nullopt;
}

bool is_supplement_with_id(const ElfFile& candidate, const std::string& id) {
  const std::optional<SupplementLink> own = supplement_link(candidate);
  return own ? own->path.empty() && own->id == id : candidate.build_id() == id;
}

}  // namespace

std::vector<Path> debug_roots() {
  std::vector<Path> roots;
  const char* variable = std::getenv("WHITTLE_DEBUG_PATH");
  for (const std::string& root : pieces(variable == nullptr ? "" : variable, ':')) roots.emplace_back(root);
  roots.emplace_back(system_debug_root);
  return roots;
}

std::optional<ElfFile> find_debug_file(const ElfFile& object) {
  if (object.debug_section("info") != nullptr) return std::nullopt;
  const std::vector<Path> roots = debug_roots();
  GElf_Word checksum = 0;
  const auto first_to_belong = [&](const std::vector<Path>& candidates) -> std::optional<ElfFile> {
    for (const Path& path : candidates) {
      std::optional<ElfFile> candidate = ElfFile::open(path);
      if (candidate && belongs_to(*candidate, object, checksum)) return candidate;
    }
    return std::nullopt;
  };
  if (const std::string& id = object.build_id(); id.size() > 2) {
    std::vector<Path> candidates;
    candidates.reserve(roots.size());
    for (const Path& root : roots) candidates.push_back(path_by_build_id(root, id));
    if (std::optional<ElfFile> found = first_to_belong(candidates)) return found;
  }
  if (const char* link = dwelf_elf_gnu_debuglink(object.handle(), &checksum)) {
    const Path folder = real_folder(object);
    std::vector<Path> candidates{folder / link, folder / ".debug" / link};
    for (const Path& root : roots)
      candidates.insert(candidates.end(), {root / folder.relative_path() / link, root / link});
    if (std::optional<ElfFile> found = first_to_belong(candidates)) return found;
  }
  std::optional<ElfFile> fetched = fetch_debug_file(object.build_id());
  if (fetched && belongs_to(*fetched, object, checksum)) return fetched;
  return std::nullopt;
}

bool has_supplement(const ElfFile& holder) {
  return holder.section(".gnu_debugaltlink") != nullptr || holder.debug_section("sup") != nullptr;
}

std::optional<ElfFile> find_supplement(const ElfFile& holder) {
  const std::optional<SupplementLink> link = supplement_link(holder);
  if (!link || link->id.size() <= 2) return std::nullopt;
  std::vector<Path> candidates{real_folder(holder) / link->path};
  const size_t shared_folder = link->path.rfind(".dwz/");
  for (const Path& root : debug_roots()) {
    candidates.push_back(path_by_build_id(root, link->id));
    // A debug package that was unpacked elsewhere still names the path that it would be installed at.
    if (shared_folder != std::string_view::npos) candidates.push_back(root / link->path.substr(shared_folder));
  }
  for (const Path& path : candidates) {
    std::optional<ElfFile> candidate = ElfFile::open(path);
    if (candidate && is_supplement_with_id(*candidate, link->id)) return candidate;
  }
  std::optional<ElfFile> fetched = fetch_debug_file(link->id);
  if (fetched && is_supplement_with_id(*fetched, link->id)) return fetched;
  return std::nullopt;
}

}  // namespace whittle
