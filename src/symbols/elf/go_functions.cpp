#include "symbols/elf/go_functions.h"

#include <algorithm>

#include "base/bytes.h"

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
  uint64_t text_start;
  uint64_t names_offset;
  uint64_t units_offset;
  uint64_t files_offset;
  uint64_t lines_offset;
  uint64_t functions_offset;
};

}  // namespace

std::vector<ElfSymbol> go_functions(const ElfFile& file) {
  const auto section =
      std::ranges::find_if(file.sections(), [](auto& each) { return each.name.ends_with(".gopclntab"); });
  const ElfSection* text = file.section(".text");
  if (section == file.sections().end() || text == nullptr) return {};
  const std::string_view table = section->bytes();
  std::vector<ElfSymbol> functions;
  try {
    const auto header = ByteReader(table).fixed<GoTableHeader>();
    if ((header.magic != go_1_18_magic && header.magic != go_1_20_magic) || header.pointer_size != 8) return {};
    const FileAddress base = header.text_start != 0 ? FileAddress{header.text_start} : text->start();
    // The index has each function's start and the offset of its description, and ends with the end of the code.
    ByteReader index = reader_at(table, header.functions_offset);
    for (auto start = index.fixed<uint32_t>(); functions.size() < header.functions;) {
      const uint64_t description = header.functions_offset + index.fixed<uint32_t>();
      const auto name = reader_at(table, description + sizeof start).fixed<uint32_t>();
      const auto end = index.fixed<uint32_t>();
      if (end < start) break;
      functions.push_back({reader_at(table, header.names_offset + name).until_nul(), base + start, end - start,
                           STT_FUNC, STB_GLOBAL, true});
      start = end;
    }
  } catch (const MalformedBytes&) {  // NOLINT(bugprone-empty-catch): what was read so far is good.
  }
  return functions;
}

}  // namespace whittle
