#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace whittle {

struct NamedBytes {
  std::string_view name;
  std::string_view bytes;
};

/// An ELF file that has these sections and nothing else.
std::string elf_image(const std::vector<NamedBytes>& sections);

/// Has libelf and libdw take `bytes`, which must outlive them, for a section's content. False if it cannot be read.
bool replace_section_bytes(Elf_Scn* section, std::string_view bytes);

/// Hands libdw sections that it would not take as they are in their own file. Their bytes must outlive this.
class DwarfInMemory {
 public:
  explicit DwarfInMemory(const std::vector<NamedBytes>& sections);
  DwarfInMemory(const DwarfInMemory&) = delete;
  DwarfInMemory& operator=(const DwarfInMemory&) = delete;

  [[nodiscard]] Dwarf* handle() const { return dwarf_.get(); }

 private:
  std::string image_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
};

}  // namespace whittle
