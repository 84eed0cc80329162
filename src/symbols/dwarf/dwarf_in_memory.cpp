#include "symbols/dwarf/dwarf_in_memory.h"

#include <array>

#include "base/bytes.h"

namespace whittle {

std::string elf_image(const std::vector<NamedBytes>& sections) {
  const size_t count = sections.size() + 2;  // The null section comes first, and the names last.
  const size_t content_start = sizeof(Elf64_Ehdr) + (count * sizeof(Elf64_Shdr));
  std::string image;
  append_fixed(image, Elf64_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                                 .e_type = ET_REL,
                                 .e_version = EV_CURRENT,
                                 .e_shoff = sizeof(Elf64_Ehdr),
                                 .e_ehsize = sizeof(Elf64_Ehdr),
                                 .e_shentsize = sizeof(Elf64_Shdr),
                                 .e_shnum = static_cast<Elf64_Half>(count),
                                 .e_shstrndx = static_cast<Elf64_Half>(count - 1)});
  append_fixed(image, Elf64_Shdr{});
  std::string names(1, '\0');
  std::string content;
  for (const auto& [name, bytes] : sections) {
    append_fixed(image, Elf64_Shdr{.sh_name = static_cast<Elf64_Word>(names.size()),
                                   .sh_type = SHT_PROGBITS,
                                   .sh_offset = content_start + content.size(),
                                   .sh_size = bytes.size()});
    names.append(name) += '\0';
    content += bytes;
  }
  append_fixed(image,
               Elf64_Shdr{.sh_type = SHT_STRTAB, .sh_offset = content_start + content.size(), .sh_size = names.size()});
  return image + content + names;
}

bool replace_section_bytes(Elf_Scn* section, std::string_view bytes) {
  // libdw 0.188 reads the first of these views of a section, and 0.192 the second.
  const std::array views{elf_getdata(section, nullptr), elf_rawdata(section, nullptr)};
  if (views[0] == nullptr || views[1] == nullptr) return false;
  for (Elf_Data* view : views) {
    view->d_buf = const_cast<char*>(bytes.data());
    view->d_size = bytes.size();
    view->d_type = ELF_T_BYTE;
  }
  return true;
}

DwarfInMemory::DwarfInMemory(const std::vector<NamedBytes>& sections) {
  // The image gets one byte for each section, and libelf is then pointed at the real ones, which saves copying them.
  std::vector<NamedBytes> placeholders = sections;
  for (NamedBytes& section : placeholders) section.bytes = " ";
  image_ = elf_image(placeholders);
  elf_.reset(elf_memory(image_.data(), image_.size()));
  for (size_t index = 0; index < sections.size(); ++index) {
    if (!replace_section_bytes(elf_getscn(elf_.get(), index + 1), sections[index].bytes)) return;
  }
  dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
}

}  // namespace whittle
