#pragma once

#include <gelf.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/files.h"
#include "profile/profile.h"

namespace whittle {

struct ElfSection {
  Elf_Scn* handle = nullptr;
  std::string_view name;
  GElf_Shdr header{};

  [[nodiscard]] bool is_code() const { return (header.sh_flags & SHF_EXECINSTR) != 0; }
  /// Whether it is `.debug_KIND`, or `.zdebug_KIND` as older tools call that when compressed.
  [[nodiscard]] bool is_debug_section(std::string_view kind) const;
  [[nodiscard]] FileAddress start() const { return FileAddress{header.sh_addr}; }
  [[nodiscard]] FileAddress end() const { return start() + header.sh_size; }
  /// The section's content. It is empty if the file does not hold it, as for .bss.
  [[nodiscard]] std::string_view bytes() const;
  /// The same, after unpacking the section in memory if zlib has compressed it.
  [[nodiscard]] std::string_view uncompressed_bytes() const;
};

std::vector<ElfSection> list_sections(Elf* elf);

/// An executable or library, mapped privately: changing its sections changes nothing on disk.
class ElfFile {
 public:
  /// Nothing where the file is missing, unreadable or not ELF. `held` is the file, if it is open already.
  static std::optional<ElfFile> open(const Path& path, Descriptor held = {});

  [[nodiscard]] Elf* handle() const { return elf_.get(); }
  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] const GElf_Ehdr& header() const { return header_; }
  [[nodiscard]] Architecture architecture() const { return Architecture{header_.e_machine}; }
  [[nodiscard]] std::string_view content() const { return content_; }
  /// The build ID in hexadecimal; empty if the file has none.
  [[nodiscard]] const std::string& build_id() const { return build_id_; }
  /// A text that is equal only for this very file, unchanged since it was opened. A copy has another identity.
  [[nodiscard]] const std::string& identity() const { return identity_; }
  [[nodiscard]] std::filesystem::file_time_type modified() const { return modified_; }
  /// When the file last changed in any way. Unlike `modified`, no tool can set this back.
  [[nodiscard]] std::filesystem::file_time_type status_changed() const { return status_changed_; }
  [[nodiscard]] bool has_changed_since_opening() const;
  /// Whether any change to the content after `now` is sure to give the file another identity.
  [[nodiscard]] bool is_settled(std::filesystem::file_time_type now) const;

  [[nodiscard]] const std::vector<ElfSection>& sections() const { return sections_; }
  [[nodiscard]] const ElfSection* section(std::string_view name) const;
  [[nodiscard]] const ElfSection* section_of_type(uint32_t type) const;
  [[nodiscard]] const ElfSection* debug_section(std::string_view name) const;

  /// MiniDebugInfo: the file compressed in .gnu_debugdata, with the symbols that .dynsym lacks. It is unpacked on first
  /// use, and is null if there is none or it is damaged.
  [[nodiscard]] const ElfFile* embedded_file() const;

  /// What is loaded at `address`, to the end of its segment.
  [[nodiscard]] std::string_view bytes_at(FileAddress address) const;
  /// Whether that starts with `bytes`. For a few scattered places, this is cheaper than touching their pages.
  [[nodiscard]] bool has_bytes_at(FileAddress address, std::string_view bytes) const;
  /// The linker leaves the debug information of discarded functions in place, at addresses for which this is false.
  [[nodiscard]] bool is_code(FileAddress address) const;

 private:
  ElfFile() = default;

  Path path_;
  Descriptor descriptor_;  ///< Kept open because libdw finds split debug files from it.
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  GElf_Ehdr header_{};
  std::string_view content_;
  std::string build_id_;
  std::string identity_;
  std::filesystem::file_time_type modified_;
  std::filesystem::file_time_type status_changed_;
  std::vector<ElfSection> sections_;
  std::vector<GElf_Phdr> segments_;
  std::vector<std::pair<FileAddress, FileAddress>> code_;
  mutable std::unique_ptr<ElfFile> embedded_;
};

/// A file in memory that holds `content`. It is closed on exec.
Descriptor memory_file_with(std::string_view content);

/// Whether this file name is the C library's or the loader's.
bool is_system_object(std::string_view name);

/// Both follow the rule of binutils' `size`, which counts all that is read-only as text.
void add_section_size(LoadedSizes& sizes, const GElf_Shdr& header);
LoadedSizes loaded_sizes(const std::vector<ElfSection>& sections);

}  // namespace whittle
