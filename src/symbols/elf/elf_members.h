#pragma once

#include <gelf.h>

#include <functional>
#include <string>
#include <vector>

#include "base/files.h"

namespace whittle {

struct MemberSection {
  size_t index = 0;
  std::string name;
  GElf_Shdr header{};

  [[nodiscard]] bool is_loaded() const { return (header.sh_flags & SHF_ALLOC) != 0; }
  [[nodiscard]] uint64_t bytes_in_file() const { return header.sh_type == SHT_NOBITS ? 0 : header.sh_size; }
};

/// An ELF file, or one object of an archive.
struct ElfMember {
  Elf* elf = nullptr;
  std::string name;  ///< Empty outside an archive.
  std::vector<MemberSection> sections;
};

/// Visits the file, or each ELF object in it if it is an archive, and returns how many members were not ELF.
/// Throws `bad_input` for any other file and for a damaged one.
size_t for_each_elf_member(const Path& path, const std::function<void(const ElfMember&)>& visit);

}  // namespace whittle
