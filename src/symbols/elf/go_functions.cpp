#include "symbols/elf/go_functions.h"

#include <algorithm>
#include <map>

#include "base/bytes.h"
#include "symbols/elf/relocations.h"

namespace whittle {
namespace {

constexpr uint32_t go_1_18_magic = 0xfffffff0;
constexpr uint32_t go_1_20_magic = 0xfffffff1;

/// `pcHeader` of Go's runtime. Offsets are from its start.
struct GoTableHeader {
  uint32_t magic;
  uint16_t padding;
  uint8_t instruction_size;
  uint8_t pointer_size;
  uint64_t functions;
  uint64_t files;
  uint64_t text_start;  ///< 0 from Go 1.26 on, and where the linker has left it to a relocation.
  uint64_t names_offset;
  uint64_t units_offset;
  uint64_t files_offset;
  uint64_t lines_offset;
  uint64_t functions_offset;
};

/// The pointer at `slot` once the file is loaded at address 0. A linker may leave it to a relocation alone.
uint64_t loaded_pointer(const std::map<FileAddress, uint64_t>& relocated, FileAddress slot, std::string_view bytes) {
  const auto found = relocated.find(slot);
  return found != relocated.end() ? found->second : ByteReader(bytes).fixed<uint64_t>();
}

/// The values that the loader puts in `section`, by their addresses.
std::map<FileAddress, uint64_t> relative_relocations(const ElfFile& file, const ElfSection& section) {
  std::map<FileAddress, uint64_t> values;
  for_each_loader_relocation(file, [&](const GElf_Rela& relocation) {
    const FileAddress slot{relocation.r_offset};
    const bool is_inside = section.start() <= slot && slot < section.end();
    if (is_inside && GELF_R_SYM(relocation.r_info) == 0) values[slot] = relocation.r_addend;
  });
  return values;
}

/// `moduledata.text` of Go's runtime, where Go's own code starts. With cgo, C code comes before that in .text.
/// A `moduledata` is known by its first two words, which point to the table and to the names in it.
std::optional<FileAddress> module_text_start(const ElfFile& file, FileAddress table, const GoTableHeader& header) {
  constexpr size_t word = sizeof(uint64_t);
  constexpr size_t text_offset = 22 * word;
  for (const std::string_view name : {".go.module", ".noptrdata"}) {
    const ElfSection* section = file.section(name);
    if (section == nullptr) continue;
    const std::string_view bytes = section->bytes();
    const std::map<FileAddress, uint64_t> relocated = relative_relocations(file, *section);
    const auto pointer = [&](size_t offset) {
      return FileAddress{loaded_pointer(relocated, section->start() + offset, bytes.substr(offset))};
    };
    for (size_t start = 0; start + text_offset + word <= bytes.size(); start += word) {
      if (pointer(start) != table || pointer(start + word) != table + header.names_offset) continue;
      if (const FileAddress text = pointer(start + text_offset); file.is_code(text)) return text;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<ElfSymbol> go_functions(const ElfFile& file) {
  const auto section =
      std::ranges::find_if(file.sections(), [](auto& each) { return each.name.ends_with(".gopclntab"); });
  if (section == file.sections().end()) return {};
  const std::string_view table = section->bytes();
  std::vector<ElfSymbol> functions;
  try {
    const auto header = ByteReader(table).fixed<GoTableHeader>();
    if ((header.magic != go_1_18_magic && header.magic != go_1_20_magic) || header.pointer_size != 8) return {};
    const std::optional<FileAddress> base =
        header.text_start != 0 ? FileAddress{header.text_start} : module_text_start(file, section->start(), header);
    if (!base) return {};
    // The index has each function's start and the offset of its description, and ends with the end of the code.
    ByteReader index = reader_at(table, header.functions_offset);
    for (auto start = index.fixed<uint32_t>(); functions.size() < header.functions;) {
      const uint64_t description = header.functions_offset + index.fixed<uint32_t>();
      const auto name = reader_at(table, description + sizeof start).fixed<uint32_t>();
      const auto end = index.fixed<uint32_t>();
      if (end < start) break;
      functions.push_back({reader_at(table, header.names_offset + name).until_nul(), *base + start, end - start,
                           STT_FUNC, STB_GLOBAL, true});
      start = end;
    }
  } catch (const MalformedBytes&) {  // NOLINT(bugprone-empty-catch): what was read so far is good.
  }
  return functions;
}

}  // namespace whittle
