#include "symbols/elf/elf_members.h"

#include <ar.h>
#include <fcntl.h>

#include <array>
#include <memory>

#include "base/descriptor.h"
#include "base/error.h"

namespace whittle {
namespace {

using OwnedElf = std::unique_ptr<Elf, decltype(&elf_end)>;

/// This is far above any address space, and low enough for a sum of sections to fit a count.
constexpr uint64_t most_section_bytes = uint64_t{1} << 56;

[[noreturn]] void fail_on_damage(const Path& path) {
  throw bad_input("{} is damaged or cut short; build or copy it again", path.string());
}

std::vector<MemberSection> read_sections(Elf* elf, const Path& path, uint64_t& total_bytes) {
  GElf_Ehdr file_header;
  size_t count = 0;
  size_t names = 0;
  size_t file_bytes = 0;
  // libelf reports no sections where their table is past the end of the file.
  if (gelf_getehdr(elf, &file_header) == nullptr || elf_getshdrnum(elf, &count) != 0 ||
      elf_getshdrstrndx(elf, &names) != 0 || elf_rawfile(elf, &file_bytes) == nullptr ||
      (count == 0 && file_header.e_shoff != 0)) {
    fail_on_damage(path);
  }
  std::vector<MemberSection> sections;
  for (size_t index = 1; index < count; ++index) {
    MemberSection& section = sections.emplace_back(MemberSection{index});
    if (gelf_getshdr(elf_getscn(elf, index), &section.header) == nullptr) fail_on_damage(path);
    const char* name = elf_strptr(elf, names, section.header.sh_name);
    total_bytes += std::min(section.header.sh_size, most_section_bytes);
    if (name == nullptr || section.bytes_in_file() > file_bytes || total_bytes >= most_section_bytes)
      fail_on_damage(path);
    section.name = name;
  }
  return sections;
}

[[noreturn]] void fail_on_format(const Descriptor& file, const Path& path) {
  std::array<char, SARMAG> start{};
  const std::string_view magic(start.data(), std::max<ssize_t>(pread(file.get(), start.data(), start.size(), 0), 0));
  if (magic.starts_with(ELFMAG)) fail_on_damage(path);
  if (magic == "!<thin>\n") {
    throw bad_input("{} is a thin archive, which holds only names; name one of the objects that `ar t` lists",
                    path.string());
  }
  throw bad_input("{} is not an ELF file or an archive; name an executable, a library or an object", path.string());
}

}  // namespace

size_t for_each_elf_member(const Path& path, const std::function<void(const ElfMember&)>& visit) {
  elf_version(EV_CURRENT);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) throw bad_input("cannot read {}: {}; check the path", path.string(), errno_text());
  const OwnedElf whole(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), elf_end);
  uint64_t total_bytes = 0;
  if (elf_kind(whole.get()) == ELF_K_ELF) {
    visit({whole.get(), "", read_sections(whole.get(), path, total_bytes)});
    return 0;
  }
  if (elf_kind(whole.get()) != ELF_K_AR) fail_on_format(file, path);

  size_t others = 0;
  int64_t read_up_to = SARMAG;
  for (Elf_Cmd command = ELF_C_READ_MMAP; command != ELF_C_NULL;) {
    const OwnedElf member(elf_begin(file.get(), command, whole.get()), elf_end);
    const Elf_Arhdr* header = member ? elf_getarhdr(member.get()) : nullptr;
    if (header == nullptr) break;
    read_up_to = elf_getbase(member.get()) + header->ar_size;
    if (elf_kind(member.get()) == ELF_K_ELF) {
      visit({member.get(), header->ar_name, read_sections(member.get(), path, total_bytes)});
    } else if (header->ar_name[0] != '/') {  // The archive's own tables have names that start with a slash.
      ++others;
    }
    command = elf_next(member.get());
  }
  if (lseek(file.get(), 0, SEEK_END) > read_up_to + 1) fail_on_damage(path);  // Members are padded to even sizes.
  return others;
}

}  // namespace whittle
