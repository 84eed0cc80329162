#include "measure/heap_entries.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "engine/protocol/heap_functions.h"
#include "symbols/elf/elf_file.h"
#include "symbols/naming/find_function.h"

namespace whittle {
namespace {

using protocol::heap_functions;

std::optional<uint8_t> row_named(std::string_view name) {
  static const auto rows = [] {
    absl::flat_hash_map<std::string_view, uint8_t> by_name;
    for (size_t row = 0; row < heap_functions.size(); ++row) by_name[heap_functions[row].name] = row;
    return by_name;
  }();
  // As in _RNvCs691rhTbG0Ee_7___rustc12___rust_alloc.
  if (name.starts_with("_RNv") && name.find("7___rustc") != std::string_view::npos)
    name.remove_prefix(name.rfind("__rust"));
  auto found = rows.find(name);
  for (const std::string_view prefix : protocol::allocator_prefixes) {
    if (found != rows.end() || !name.starts_with(prefix)) continue;
    found = rows.find(name.substr(prefix.size()));
    if (found != rows.end() && heap_functions[found->second].action > HeapAction::allocate) return std::nullopt;
  }
  return found == rows.end() ? std::nullopt : std::optional(found->second);
}

bool says_alloc(const NamedEntry& entry) { return entry.name.find("alloc") != std::string::npos; }

/// A program may well have a function of its own that is called `read`, `free` or `mi_new`. Such a name is an
/// allocator's only in the company of another from the same family, which has "alloc" in it.
bool is_namesake(const NamedEntry& entry, std::span<const NamedEntry> all) {
  for (const std::string_view prefix : protocol::allocator_prefixes) {
    if (!entry.name.starts_with(prefix)) continue;
    return std::ranges::none_of(
        all, [&](const NamedEntry& each) { return each.name.starts_with(prefix) && says_alloc(each); });
  }
  // Mangled and reserved names start with an underscore. An allocator that is linked in and hidden is local throughout.
  if (!entry.is_local || entry.name.starts_with('_') || says_alloc(entry)) return false;
  return std::ranges::none_of(all, [](const NamedEntry& each) { return each.is_local && each.name == "malloc"; });
}

}  // namespace

std::map<FileAddress, uint8_t> heap_entries(const std::string& path) {
  std::map<FileAddress, uint8_t> rows;
  // glibc's loader has private copies of some, for its own start. musl's is the C library too.
  if (Path(path).filename().native().starts_with("ld-linux")) return rows;
  const std::vector<NamedEntry> entries =
      entries_named(path, [](std::string_view name) { return row_named(name).has_value(); });
  for (const NamedEntry& entry : entries) {
    if (!is_namesake(entry, entries)) rows.try_emplace(entry.address, *row_named(entry.name));
  }
  return rows;
}

std::optional<std::string> hidden_allocator(const std::string& path) {
  const std::string name = Path(path).filename();
  const std::optional<ElfFile> file = ElfFile::open(path);
  if (!file) return std::nullopt;
  if (file->section(".go.buildinfo") != nullptr) {
    return fmt::format("--heap does not see Go's own allocator, in {}; use Go's -benchmem or pprof", name);
  }
  // A static program that is position-independent has this table too, with only its empty first row.
  const ElfSection* const imports = file->section_of_type(SHT_DYNSYM);
  const bool is_static = imports == nullptr || imports->bytes().size() <= sizeof(Elf64_Sym);
  if (!is_static || !entries_named(path, [](std::string_view) { return true; }).empty()) return std::nullopt;
  return fmt::format("--heap cannot find the allocator of {}, which is static and has no symbols; do not strip it",
                     name);
}

}  // namespace whittle
