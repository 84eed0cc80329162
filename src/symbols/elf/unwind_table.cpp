#include "symbols/elf/unwind_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <map>

#include "base/bytes.h"

namespace whittle {
namespace {

ByteReader reader_of(const uint8_t* bytes, size_t size) {
  return ByteReader({reinterpret_cast<const char*>(bytes), size});
}

uint64_t read_encoded(ByteReader& reader, uint8_t encoding) {
  switch (encoding & 0x0f) {
    case DW_EH_PE_uleb128:
      return reader.leb128();
    case DW_EH_PE_sleb128:
      return reader.signed_leb128();
    case DW_EH_PE_udata2:
      return reader.fixed<uint16_t>();
    case DW_EH_PE_sdata2:
      return reader.fixed<int16_t>();
    case DW_EH_PE_udata4:
      return reader.fixed<uint32_t>();
    case DW_EH_PE_sdata4:
      return reader.fixed<int32_t>();
    default:
      return reader.fixed<uint64_t>();
  }
}

/// How the entries that share `common` write their addresses.
uint8_t address_encoding(const Dwarf_CIE& common) {
  ByteReader reader = reader_of(common.augmentation_data, common.augmentation_data_size);
  for (const char letter : std::string_view(common.augmentation)) {
    if (letter == 'R') return reader.byte();
    if (letter == 'L') reader.byte();
    if (letter == 'P') read_encoded(reader, reader.byte());
  }
  return DW_EH_PE_absptr;
}

/// Whether the entry redefines the frame before its first instruction. A function that is called starts with the
/// default frame, so this code is reached by a jump. `reader` is at the augmentation data.
bool starts_within_frame(ByteReader& reader) {
  reader.take(reader.leb128());
  const uint8_t first = reader.left() == 0 ? uint8_t{DW_CFA_nop} : reader.byte();
  return first == DW_CFA_def_cfa || first == DW_CFA_def_cfa_offset || first == DW_CFA_def_cfa_register ||
         first == DW_CFA_def_cfa_expression;
}

}  // namespace

std::vector<UnwoundRange> unwind_ranges(const ElfFile& file) {
  const ElfSection* section = file.section(".eh_frame");
  if (section == nullptr || section->bytes().empty()) return {};
  Elf_Data* data = elf_getdata(section->handle, nullptr);
  std::vector<UnwoundRange> ranges;
  std::map<Dwarf_Off, uint8_t> encodings;
  try {
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next = 0; dwarf_next_cfi(file.header().e_ident, data, true, at, &next, &entry) == 0;
         at = next) {
      if (dwarf_cfi_cie_p(&entry)) {
        encodings[at] = address_encoding(entry.cie);
        continue;
      }
      const uint8_t encoding = encodings[entry.fde.CIE_pointer];
      const FileAddress here = section->start() + (entry.fde.start - static_cast<const uint8_t*>(data->d_buf));
      ByteReader reader = reader_of(entry.fde.start, entry.fde.end - entry.fde.start);
      const FileAddress base = (encoding & 0x70) == DW_EH_PE_pcrel ? here : FileAddress{0};
      const FileAddress start = base + read_encoded(reader, encoding);
      const FileAddress end = start + read_encoded(reader, encoding);
      // An encoding other than the default implies augmentation data, which `starts_within_frame` expects.
      ranges.push_back({start, end, encoding != DW_EH_PE_absptr && starts_within_frame(reader)});
    }
  } catch (const MalformedBytes&) {  // NOLINT(bugprone-empty-catch): what was read so far is good.
  }
  std::ranges::sort(ranges, {}, &UnwoundRange::start);
  return ranges;
}

}  // namespace whittle
