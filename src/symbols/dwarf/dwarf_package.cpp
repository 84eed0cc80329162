// A package joins the sections of many .dwo files. Its index, .debug_cu_index, is a hash table from a unit's ID to a
// row, and that row gives the offset and size of the unit's part of each section. Only the strings are shared.

#include "symbols/dwarf/dwarf_package.h"

#include <bit>
#include <map>

#include "base/bytes.h"
#include "symbols/dwarf/dwarf_in_memory.h"

namespace whittle {
namespace {

struct IndexHeader {
  uint16_t version;  ///< 5, or 2 for GNU's extension of DWARF 4.
  uint16_t padding;
  uint32_t columns;
  uint32_t units;
  uint32_t slots;
};

constexpr std::string_view string_offsets = ".debug_str_offsets.dwo";

/// The section that a column stands for; empty for one that is not needed.
std::string_view section_name(uint32_t kind, uint16_t version) {
  switch (kind) {
    case 1:
      return ".debug_info.dwo";
    case 3:
      return ".debug_abbrev.dwo";
    case 6:
      return string_offsets;
    case 8:
      return version == 5 ? ".debug_rnglists.dwo" : "";
    default:
      return "";
  }
}

template <typename Number>
Number item(std::string_view table, uint64_t index) {
  return reader_at(table, index * sizeof(Number)).template fixed<Number>();
}

std::string_view section_bytes(const ElfFile& package, std::string_view name) {
  const ElfSection* section = package.section(name);
  return section == nullptr ? "" : section->uncompressed_bytes();
}

/// Rows count from 1, and 0 is none.
uint32_t find_row(std::string_view ids, std::string_view rows, uint32_t slots, uint64_t id) {
  const uint64_t step = (id >> 32) | 1;
  for (uint64_t probe = 0; probe < slots; ++probe) {
    const uint64_t slot = (id + (probe * step)) & (slots - 1);
    const auto row = item<uint32_t>(rows, slot);
    if (row == 0 || item<uint64_t>(ids, slot) == id) return row;
  }
  return 0;
}

/// Copies the strings that a unit uses, which are few of the package's, and rewrites its offsets to match.
std::string take_own_strings(std::string& offsets, std::string_view all_strings, uint16_t version) {
  const bool is_wide = version == 5 && offsets.starts_with("\xff\xff\xff\xff");
  const size_t width = is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
  const size_t header_size = version == 5 ? 2 * width : 0;
  std::string strings;
  for (size_t at = header_size; at + width <= offsets.size(); at += width) {
    uint64_t offset = 0;
    std::memcpy(&offset, &offsets[at], width);
    const uint64_t new_offset = strings.size();
    std::memcpy(&offsets[at], &new_offset, width);
    strings.append(reader_at(all_strings, offset).until_nul()) += '\0';
  }
  return strings;
}

std::optional<std::string> extract_or_throw(const ElfFile& package, uint64_t id) {
  ByteReader index(section_bytes(package, ".debug_cu_index"));
  const auto header = index.fixed<IndexHeader>();
  if ((header.version != 2 && header.version != 5) || !std::has_single_bit(header.slots)) return std::nullopt;
  const std::string_view ids = index.take(header.slots * sizeof(uint64_t));
  const std::string_view rows = index.take(header.slots * sizeof(uint32_t));
  const std::string_view kinds = index.take(header.columns * sizeof(uint32_t));
  const std::string_view starts = index.take(header.units * kinds.size());
  const std::string_view sizes = index.take(starts.size());
  const uint32_t row = find_row(ids, rows, header.slots, id);
  if (row == 0) return std::nullopt;

  std::map<std::string_view, std::string> parts;
  for (uint32_t column = 0; column < header.columns; ++column) {
    const std::string_view name = section_name(item<uint32_t>(kinds, column), header.version);
    if (name.empty()) continue;
    const uint64_t cell = (uint64_t{row - 1} * header.columns) + column;
    parts[name] =
        reader_at(section_bytes(package, name), item<uint32_t>(starts, cell)).take(item<uint32_t>(sizes, cell));
  }
  const std::string strings =
      take_own_strings(parts[string_offsets], section_bytes(package, ".debug_str.dwo"), header.version);
  std::vector<NamedBytes> sections{{".debug_str.dwo", strings}};
  for (const auto& [name, bytes] : parts) sections.push_back({name, bytes});
  return elf_image(sections);
}

}  // namespace

std::optional<std::string> extract_unit(const ElfFile& package, uint64_t id) {
  try {
    return extract_or_throw(package, id);
  } catch (const MalformedBytes&) {
    return std::nullopt;
  }
}

}  // namespace whittle
