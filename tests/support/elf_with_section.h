#pragma once

#include "base/bytes.h"
#include "support/memory_file.h"
#include "symbols/elf/elf_file.h"

namespace whittle {

/// An ELF file with nothing but code from 0x1000 to 0x100000, and one section whose content can be exchanged.
class ElfWithSection {
 public:
  explicit ElfWithSection(const std::string& name) : file_(*ElfFile::open(MemoryFile(image(name)).path())) {}

  /// The section views `content` and does not copy it, so that ASan sees a read past its end.
  const ElfFile& holding(std::string_view content) {
    Elf_Data* const data = elf_getdata(file_.sections().back().handle, nullptr);
    data->d_buf = const_cast<char*>(content.data());
    data->d_size = content.size();
    return file_;
  }

 private:
  static std::string image(const std::string& name) {
    const std::string names = '\0' + std::string(".text") + '\0' + name + '\0';
    const auto offset_of = [&](const std::string& text) { return static_cast<Elf64_Word>(names.find(text)); };
    const std::array sections{
        Elf64_Shdr{},
        Elf64_Shdr{
            .sh_type = SHT_STRTAB, .sh_offset = sizeof(Elf64_Ehdr) + (4 * sizeof(Elf64_Shdr)), .sh_size = names.size()},
        Elf64_Shdr{.sh_name = offset_of(".text"),
                   .sh_type = SHT_PROGBITS,
                   .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                   .sh_addr = 0x1000,
                   .sh_size = 0xff000},
        Elf64_Shdr{.sh_name = offset_of(name), .sh_type = SHT_PROGBITS, .sh_addr = 0x100000, .sh_size = 1},
    };
    std::string bytes;
    append_fixed(bytes, Elf64_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                                   .e_type = ET_EXEC,
                                   .e_version = EV_CURRENT,
                                   .e_shoff = sizeof(Elf64_Ehdr),
                                   .e_shentsize = sizeof(Elf64_Shdr),
                                   .e_shnum = sections.size(),
                                   .e_shstrndx = 1});
    append_fixed(bytes, sections);
    return bytes + names;
  }

  ElfFile file_;
};

}  // namespace whittle
