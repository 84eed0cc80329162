#include "symbols/elf/elf_symbols.h"

#include <algorithm>
#include <map>

#include "base/bytes.h"
#include "symbols/elf/go_functions.h"

namespace whittle {
namespace {

/// By the address of the slot that each fills.
std::map<FileAddress, PltStub> slot_targets(const ElfFile& file) {
  const std::vector<ElfSymbol> symbols = read_elf_symbols(file, file.section_of_type(SHT_DYNSYM));
  std::map<FileAddress, PltStub> targets;
  for (const ElfSection& section : file.sections()) {
    if (section.header.sh_type != SHT_RELA || (section.header.sh_flags & SHF_ALLOC) == 0) continue;
    Elf_Data* data = elf_getdata(section.handle, nullptr);
    GElf_Rela relocation{};
    for (int index = 0; gelf_getrela(data, index, &relocation) != nullptr; ++index) {
      const size_t type = GELF_R_TYPE(relocation.r_info);
      const size_t symbol = GELF_R_SYM(relocation.r_info);
      if (type == R_X86_64_IRELATIVE) {
        targets[FileAddress{relocation.r_offset}].chooser = static_cast<FileAddress>(relocation.r_addend);
      } else if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) && symbol < symbols.size()) {
        targets[FileAddress{relocation.r_offset}].target = symbols[symbol].name;
      }
    }
  }
  return targets;
}

/// The slot that `code` jumps through, if it starts as any linker's stub does.
std::optional<FileAddress> stub_slot(std::string_view code, FileAddress address) {
  std::string_view rest = code;
  const auto skip = [&](std::string_view opcode, size_t length) {
    const bool matches = rest.starts_with(opcode) && rest.size() >= length;
    if (matches) rest.remove_prefix(length);
    return matches;
  };
  constexpr std::string_view endbr64 = "\xf3\x0f\x1e\xfa";
  constexpr std::string_view move_to_r11d = "\x41\xbb";
  constexpr std::string_view bnd_prefix = "\xf2";
  constexpr std::string_view jump_through_rip = "\xff\x25";
  skip(endbr64, 4);
  skip(move_to_r11d, 6);
  skip(bnd_prefix, 1);
  if (!skip(jump_through_rip, 6)) return std::nullopt;
  const size_t length = code.size() - rest.size();
  return address + length + ByteReader(code.substr(length - 4)).fixed<int32_t>();
}

}  // namespace

std::vector<ElfSymbol> read_elf_symbols(const ElfFile& file, const ElfSection* table) {
  if (table == nullptr) return {};
  Elf_Data* data = elf_getdata(table->handle, nullptr);
  std::vector<ElfSymbol> symbols;
  GElf_Sym entry{};
  for (int index = 0; gelf_getsym(data, index, &entry) != nullptr; ++index) {
    const char* text = elf_strptr(file.handle(), table->header.sh_link, entry.st_name);
    const std::string_view name = text == nullptr ? "" : text;
    // Go's names have module versions in them, as in "pkg@v1.2/x.F".
    const size_t version = name.find('/') == std::string_view::npos ? name.find('@') : std::string_view::npos;
    symbols.push_back({name.substr(0, version), FileAddress{entry.st_value}, entry.st_size,
                       static_cast<uint8_t>(GELF_ST_TYPE(entry.st_info)),
                       static_cast<uint8_t>(GELF_ST_BIND(entry.st_info)),
                       entry.st_shndx != SHN_UNDEF && entry.st_shndx != SHN_ABS});
  }
  return symbols;
}

std::vector<ElfSymbol> best_elf_symbols(const ElfFile& object, const std::optional<ElfFile>& debug) {
  std::vector<ElfSymbol> symbols;
  if (debug) symbols = read_elf_symbols(*debug, debug->section_of_type(SHT_SYMTAB));
  if (symbols.empty()) symbols = read_elf_symbols(object, object.section_of_type(SHT_SYMTAB));
  if (!symbols.empty()) return symbols;
  symbols = go_functions(object);
  std::ranges::copy(read_elf_symbols(object, object.section_of_type(SHT_DYNSYM)), std::back_inserter(symbols));
  return symbols;
}

std::vector<PltStub> plt_stubs(const ElfFile& file) {
  if (file.header().e_machine != EM_X86_64) return {};
  const std::map<FileAddress, PltStub> targets = slot_targets(file);
  std::vector<PltStub> stubs;
  for (const ElfSection& section : file.sections()) {
    if (!section.name.starts_with(".plt") && section.name != ".iplt") continue;
    const std::string_view code = section.bytes();
    // Stubs take 8 or 16 bytes, and the section's header does not always say which.
    for (size_t offset = 0; offset < code.size(); offset += 8) {
      const FileAddress start = section.start() + offset;
      const std::optional<FileAddress> slot = stub_slot(code.substr(offset), start);
      const auto target = slot ? targets.find(*slot) : targets.end();
      if (target == targets.end()) continue;
      if (!stubs.empty() && stubs.back().start < start) stubs.back().end = std::min(stubs.back().end, start);
      stubs.push_back({start, std::min(start + 16, section.end()), target->second.target, target->second.chooser});
    }
  }
  return stubs;
}

}  // namespace whittle
